// A watch samples the native calls beneath one growing Python stack, and keeps the samples whose blocks stay alive.
// The helper chooses the stacks and grants the time. These functions need the GIL and `sampling_lock`.
#pragma once
#include "sampling.h"

enum { NATIVE_WATCHES = 64, SAMPLES_IN_WATCH = 128 };

/// A stack's id and a kind of memory, as `id * 4 + kind`.
typedef int64_t WatchKey;
enum { NO_WATCH_KEY = -1 };

/// A watch whose key stays the same keeps its samples.
void watches_assign(const WatchKey keys[NATIVE_WATCHES]);
/// Shares time among the wanted watches, a bit for each, and rests the others.
void watches_grant(uint64_t wanted, int64_t nanoseconds);
/// At a snapshot. Gives a bit for each watch whose survivors have changed. A survivor has outlived two snapshots.
uint64_t watches_review(void);
/// Gives pairs of path and estimated bytes, and how many.
size_t watch_survivors(size_t watch, int64_t pairs[2 * SAMPLES_IN_WATCH]);
/// Drops half the samples of a full watch, to make room for what its stack allocates now.
void watch_thin(size_t watch);
