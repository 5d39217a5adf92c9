// NumPy tells tracemalloc of its buffers, so they count as Python's memory. The tracer learns of them on every
// platform by wrapping NumPy's default allocator (NEP 49, NumPy 1.22 and later).
#pragma once

/// Hooks NumPy if the program has loaded it. Needs the GIL.
void numpy_hook_now(void);
/// The same, at Python's next safe point, for callers inside an allocator.
void numpy_hook_soon(void);
void numpy_unhook(void);
