// Which blocks of a watch to sample. They are sorted into strata by a cheap guess at their native calls, and each
// stratum is sampled ever more thinly. So one leaked block is sampled even among a million temporaries.
// Threads may lose each other's changes here, which only moves a sample.
#pragma once
#include "unwinder.h"

enum { STRATUM_BITS = 8, LAYOUT_BITS = 6 };

typedef struct {
  uint64_t strata[1 << STRATUM_BITS];
  /// For a depth of the native stack, where an earlier sample found return addresses above it.
  uint64_t layouts[1 << LAYOUT_BITS];
} Strata;

/// `depth` is the address of the calling function's frame.
uint64_t *stratum_of(Strata *strata, const uintptr_t *depth, size_t size, uintptr_t caller);
/// Counts a block. If it is to be sampled, gives how many it stands for, and otherwise 0.
uint32_t stratum_pass(uint64_t *stratum);
/// After a sample.
void stratum_restart(uint64_t *stratum);
void strata_learn(Strata *strata, const uintptr_t *depth, const NativeCalls *found);
/// For a watch with time to spare, so that a call which leaks one block in a thousand is caught at it.
void strata_sample_more(Strata *strata);
