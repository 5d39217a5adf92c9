"""The program's source files."""
