// The blocks of Python's own allocators. The GIL is the lock.
// Most die within microseconds, so a new one waits in a small cache, and is filed and counted only if it is still
// alive when its place is needed or a report is made.
#pragma once
#include "../peak/high_water.h"
#include "shards.h"

/// Python's allocator passes larger ones on to malloc.
enum { LARGEST_POOLED_BLOCK = 512 };
/// A thread without the GIL that sets a high-water mark sees only the filed blocks.
enum { LARGEST_YOUNG_BLOCK = 16 << 10 };

typedef struct {
  /// 0 when the place is empty.
  uintptr_t address;
  /// The stack may be a draft.
  uint32_t stack, size;
} YoungBlock;

extern YoungBlock young_blocks[1 << 13];

INLINE YoungBlock *young_place(uintptr_t address) {
  return &young_blocks[(address >> 4 ^ address >> 17) % COUNT_OF(young_blocks)];
}

/// Counts a block, and puts it in the small blocks' table or the shared one.
void file_block(uintptr_t address, size_t size, uint32_t stack);
/// Undoes `file_block` and gives the size. `stack` is left alone if there was no such block.
size_t unfile_block(uintptr_t address, uint32_t *stack);
/// Brings every total up to date.
void file_young_blocks(void);
/// Gives 0 if there is no such block, in any of the tables.
uint32_t stack_of_block(uintptr_t address);
/// Visits the filed blocks that count as Python's memory.
void python_blocks_visit(BlockVisitor visit);
void python_blocks_reset(void);

INLINE void add_block(uintptr_t address, size_t size, uint32_t stack) {
  ungauged_with_gil += size;
  if (UNLIKELY(size > LARGEST_YOUNG_BLOCK)) return file_block(address, size, stack);
  YoungBlock *place = young_place(address), older = *place;
  *place = (YoungBlock){address, stack, size};
  if (UNLIKELY(older.address)) file_block(older.address, older.size, older.stack);
}

INLINE size_t remove_block(uintptr_t address, uint32_t *stack) {
  YoungBlock *place = young_place(address);
  if (place->address != address) return unfile_block(address, stack);
  place->address = 0;
  ungauged_with_gil -= place->size;
  *stack = place->stack;
  return place->size;
}
