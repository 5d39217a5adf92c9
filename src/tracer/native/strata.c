#include "strata.h"

enum { SAMPLES_A_DOUBLING = 4, MOST_DOUBLINGS = 15, FARTHEST_SLOT = UINT8_MAX };

typedef union {
  uint64_t word;
  struct {
    uint32_t passed;
    uint16_t wait, taken;
  };
} Stratum;

typedef union {
  uint64_t word;
  struct {
    uint32_t depth;
    /// In words above it. 0 is none.
    uint8_t slots[4];
  };
} StackLayout;

static uint32_t tag_of_depth(const uintptr_t *depth) { return scramble((uintptr_t)depth) >> 32; }

static uint64_t *layout_place(Strata *strata, const uintptr_t *depth) {
  return &strata->layouts[tag_of_depth(depth) >> (32 - LAYOUT_BITS)];
}

/// Four to each doubling.
static uint64_t class_of_size(size_t size) {
  unsigned dropped = 61 - __builtin_clzll(size | 4);
  return (size >> dropped) + 8 * dropped;
}

// Under other calls of the same depth a slot holds anything at all, which only scatters their blocks.
__attribute__((no_sanitize("address"))) uint64_t *stratum_of(Strata *strata, const uintptr_t *depth, size_t size,
                                                             uintptr_t caller) {
  StackLayout layout = {__atomic_load_n(layout_place(strata, depth), __ATOMIC_RELAXED)};
  uint64_t hash = scramble((uintptr_t)depth ^ class_of_size(size) << 48) ^ caller;
  for (size_t i = 0; i < COUNT_OF(layout.slots) && layout.depth == tag_of_depth(depth) && layout.slots[i]; i++)
    hash = scramble(hash) ^ depth[layout.slots[i]];
  return &strata->strata[scramble(hash) >> (64 - STRATUM_BITS)];
}

uint32_t stratum_pass(uint64_t *place) {
  Stratum stratum = {__atomic_load_n(place, __ATOMIC_RELAXED)};
  stratum.passed++;
  __atomic_store_n(place, stratum.word, __ATOMIC_RELAXED);
  return stratum.passed > stratum.wait ? stratum.passed : 0;
}

void stratum_restart(uint64_t *place) {
  Stratum stratum = {__atomic_load_n(place, __ATOMIC_RELAXED)};
  if (stratum.taken < SAMPLES_A_DOUBLING * MOST_DOUBLINGS) stratum.taken++;
  // At random, lest it keep in step with a loop.
  stratum.wait = (scramble(scramble(system_time()) ^ stratum.word) >> 32) % (1u << stratum.taken / SAMPLES_A_DOUBLING);
  stratum.passed = 0;
  __atomic_store_n(place, stratum.word, __ATOMIC_RELAXED);
}

__attribute__((no_sanitize("address"))) void strata_learn(Strata *strata, const uintptr_t *depth, const NativeCalls *found) {
  StackLayout layout = {__atomic_load_n(layout_place(strata, depth), __ATOMIC_RELAXED)};
  if (layout.depth == tag_of_depth(depth) && layout.slots[0]) return;
  layout = (StackLayout){.depth = tag_of_depth(depth)};
  for (size_t i = 0, used = 0; i < found->count && used < COUNT_OF(layout.slots); i++) {
    size_t above = (found->depths[i] - (uintptr_t)depth) / sizeof *depth;
    if (above > FARTHEST_SLOT) break;
    while (above > 1 && depth[above - 1] != found->calls[i] + 1) above--;
    if (above > 1 && !is_in_interpreter(found->calls[i])) layout.slots[used++] = above - 1;
  }
  __atomic_store_n(layout_place(strata, depth), layout.word, __ATOMIC_RELAXED);
}

void strata_sample_more(Strata *strata) {
  for (uint64_t *place = strata->strata; place < strata->strata + COUNT_OF(strata->strata); place++) {
    Stratum stratum = {__atomic_load_n(place, __ATOMIC_RELAXED)};
    if (stratum.taken < SAMPLES_A_DOUBLING) continue;
    stratum.taken -= SAMPLES_A_DOUBLING;
    stratum.wait /= 2;
    __atomic_store_n(place, stratum.word, __ATOMIC_RELAXED);
  }
}
