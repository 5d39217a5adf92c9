// Every block but those that Python allocates under the GIL. Any thread may call these.
// Those that direct_blocks.h has no room for are treated as Python's: a new one waits in a cache, here with no lock,
// and is counted only if it outlives its place.
#pragma once
#include "shards.h"

/// Whether new blocks are recorded.
extern bool recording;

/// The caller must keep the stack from being collected during these three calls.
void shared_add(uintptr_t address, size_t size, Total total, uint32_t stack);
/// The same, but past the cache.
void shared_file(uintptr_t address, size_t size, Total total, uint32_t stack);
void shared_file_sampled(uintptr_t address, size_t size, Total total, uint32_t stack);
/// Gives the block that was removed.
SharedBlock shared_remove(uintptr_t address);
void shared_file_young(void);
SharedBlock shared_find(uintptr_t address);
/// Uncounts a native block that starts at `start` and contains `address`, and gives its stack, or 0.
uint32_t shared_disown(uintptr_t start, uintptr_t address);
/// With no other thread in the tracer.
void shared_reset(void);
