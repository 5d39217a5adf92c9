// malloc's small blocks, in an array with an entry for each 32 bytes of the heap. An entry is written only by the
// thread that has the block in hand, so this takes no lock, which a compiler's millions of calls would feel.
// The arrays cost an eighth of the heap that they cover, however few its blocks, so only so many are made.
#pragma once
#include "shards.h"

enum { STRETCH = 1 << 20, GRANULE = 32, ENTRIES_IN_STRETCH = STRETCH / GRANULE };
/// From this size on, a block has part of its size in the next entry, which lies within it.
enum { FIRST_LONG_SIZE = 508, LARGEST_DIRECT_BLOCK = FIRST_LONG_SIZE + 4095 };

/// No block starts here when `stack` is 0.
typedef union {
  uint32_t word;
  struct {
    uint32_t size : 9, starts_midway : 1, stack : INTERNER_BITS;
  };
} DirectEntry;

typedef struct {
  /// The last address of the stretch that came to this place first, or 0.
  uintptr_t end;
  uint32_t *entries;
} Stretch;

extern Stretch stretches[1 << 16];
/// Two smaller blocks could start in one granule, unless the allocator is known to keep them apart.
extern size_t smallest_direct_block;

/// False when the address can have no array.
bool direct_cover(uintptr_t address);
/// With no other thread in the tracer.
void direct_reset(void);

INLINE Stretch *stretch_for(uintptr_t address) {
  return &stretches[(address / STRETCH ^ address / STRETCH / COUNT_OF(stretches)) % COUNT_OF(stretches)];
}

INLINE uint32_t *direct_place(uintptr_t address) {
  const Stretch *stretch = stretch_for(address);
  if (__atomic_load_n(&stretch->end, __ATOMIC_ACQUIRE) != (address | (STRETCH - 1)) || address % 16) return NULL;
  return stretch->entries + address % STRETCH / GRANULE;
}

INLINE SharedBlock direct_block_at(const uint32_t *place, uintptr_t address) {
  DirectEntry entry = {place ? __atomic_load_n(place, __ATOMIC_RELAXED) : 0};
  if (!entry.stack || entry.starts_midway != address / 16 % 2) return (SharedBlock){0};
  size_t size = entry.size;
  if (UNLIKELY(size >= FIRST_LONG_SIZE)) size += __atomic_load_n(place + 1, __ATOMIC_RELAXED) % 1024 * 4;
  return (SharedBlock){entry.stack, TOTAL_NATIVE, false, size};
}

INLINE SharedBlock direct_find(uintptr_t address) { return direct_block_at(direct_place(address), address); }

/// The caller uncounts the block.
INLINE SharedBlock direct_take(uintptr_t address) {
  uint32_t *place = direct_place(address);
  SharedBlock block = direct_block_at(place, address);
  if (block.stack) __atomic_store_n(place, 0, __ATOMIC_RELAXED);
  return block;
}

/// False when the block must go elsewhere. Otherwise the caller counts it.
INLINE bool direct_add(uintptr_t address, size_t size, uint32_t stack) {
  if (UNLIKELY(size > LARGEST_DIRECT_BLOCK || size < smallest_direct_block)) return false;
  uint32_t *place = direct_place(address);
  if (UNLIKELY(!place) && !(direct_cover(address) && (place = direct_place(address)))) return false;
  // A growing heap is handed out in order, so the next cache line is soon wanted.
  __builtin_prefetch(place + 64 / sizeof *place, 1);
  DirectEntry earlier = {__atomic_load_n(place, __ATOMIC_RELAXED)};
  if (UNLIKELY(earlier.stack)) {
    // Its release was missed.
    SharedBlock missed = direct_block_at(place, earlier.starts_midway * 16);
    count_shared(missed.stack, TOTAL_NATIVE, -(int64_t)missed.size, -1);
    __atomic_store_n(place, 0, __ATOMIC_RELAXED);
  }
  if (UNLIKELY(size >= FIRST_LONG_SIZE)) {
    if (address % STRETCH / GRANULE == ENTRIES_IN_STRETCH - 1) return false;
    __atomic_store_n(place + 1, (size - FIRST_LONG_SIZE) / 4, __ATOMIC_RELAXED);
    size = FIRST_LONG_SIZE + size % 4;
  }
  DirectEntry entry = {.size = size, .starts_midway = address / 16 % 2, .stack = stack};
  __atomic_store_n(place, entry.word, __ATOMIC_RELAXED);
  return true;
}
