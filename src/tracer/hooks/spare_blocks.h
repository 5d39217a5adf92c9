// A few of Python's small blocks of each size, freed young and kept for the next allocation. They stand in for the free
// lists that are kept empty, and unlike those they pass through the hooks. The GIL is the lock.
#pragma once
#include "../blocks/python_blocks.h"

enum { SIZE_STEP = 16, SPARES_OF_A_SIZE = 32 };

typedef struct {
  /// Linked through the first word of each block.
  void *first;
  size_t count;
} Spares;

extern Spares spares[LARGEST_POOLED_BLOCK / SIZE_STEP];
/// 0 unless Python's own allocator is in use: a debugging one must see every block.
extern size_t largest_spare;

INLINE bool may_be_spare(size_t size) { return size - 1 < largest_spare; }

/// What to ask the allocator for, so that the block can later serve any size of its class.
INLINE size_t with_room_for_class(size_t size) { return may_be_spare(size) ? (size + SIZE_STEP - 1) & -SIZE_STEP : size; }

INLINE void *spare_take(size_t size) {
  if (UNLIKELY(!may_be_spare(size))) return NULL;
  Spares *list = &spares[(size - 1) / SIZE_STEP];
  void *block = list->first;
  if (LIKELY(block)) *list = (Spares){*(void **)block, list->count - 1};
  return block;
}

/// False when the block must be freed.
INLINE bool spare_keep(void *block, size_t size) {
  if (UNLIKELY(!may_be_spare(size))) return false;
  Spares *list = &spares[(size - 1) / SIZE_STEP];
  if (UNLIKELY(list->count == SPARES_OF_A_SIZE)) return false;
  *(void **)block = list->first;
  *list = (Spares){block, list->count + 1};
  return true;
}
