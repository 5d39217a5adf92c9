// A float, tuple, list or dict taken from a free list passes through no allocator. Left alone, a leaked one would be
// blamed on whichever line made a temporary before it. Up to 3.13 the lists are kept empty, as those of tuples
// always are. Later versions have many more lists, so there Python reports each new object, which is slower.
#pragma once
#include "../system/interpreter.h"

INLINE bool follows_reuse(int minor) { return minor >= 14; }

/// These need the GIL.
void free_lists_install(void);
/// The program's own tracemalloc takes Python's one reference tracer, and leaves none when it stops.
void free_lists_reclaim_tracer(void);
void free_lists_uninstall(void);

/// The length of the float free list in 3.11 to 3.13, else a spare variable.
extern int *float_list_length;

/// Python adds nothing to a list that claims to be full. A full collection resets the length, so it is set each time.
INLINE void keep_float_list_closed(void) { *float_list_length = 1 << 20; }
