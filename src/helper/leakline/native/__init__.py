"""The C, C++, Cython and Rust calls beneath the stacks that grow."""
