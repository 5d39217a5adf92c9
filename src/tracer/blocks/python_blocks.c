#include "python_blocks.h"

#include "../stacks/drafts.h"
#include "shared_blocks.h"
#include "small_blocks.h"

YoungBlock young_blocks[1 << 13];
static SmallBlocks pooled_blocks;
static Pool pooled_pages;

INLINE void uncount_pooled(SmallBlock block) { count_small(block.stack, -(int64_t)block.size, -1); }

__attribute__((noinline)) void file_block(uintptr_t address, size_t size, uint32_t stack) {
  stack = settled(stack);
  if (UNLIKELY(stack == STACK_LOST)) return;
  SmallBlock *entry = NULL;
  if (LIKELY(size <= LARGEST_POOLED_BLOCK)) {
    // Python keeps blocks of one size together, so the first tells roughly how many will follow.
    size_t expected = HEAP_PAGE * 7 / 8 >> (64 - __builtin_clzll((size - !!size) | 15));
    entry = small_add(&pooled_blocks, &pooled_pages, address, expected);
  }
  if (UNLIKELY(!entry)) return shared_file(address, size, TOTAL_PYTHON, stack);
  if (UNLIKELY(entry->stack)) uncount_pooled(*entry);
  *entry = (SmallBlock){stack, TOTAL_SMALL, address % HEAP_PAGE, size};
  count_small(stack, size, 1);
}

__attribute__((noinline)) size_t unfile_block(uintptr_t address, uint32_t *stack) {
  SmallBlock small = small_take(&pooled_blocks, &pooled_pages, address);
  if (LIKELY(small.stack)) {
    uncount_pooled(small);
    ungauged_with_gil -= small.size;
    *stack = small.stack;
    return small.size;
  }
  SharedBlock block = shared_remove(address);
  if (block.stack) *stack = block.stack;
  ungauged_with_gil -= block.size;
  return block.size;
}

void file_young_blocks(void) {
  for (YoungBlock *block = young_blocks; block < young_blocks + COUNT_OF(young_blocks); block++) {
    if (!block->address) continue;
    file_block(block->address, block->size, block->stack);
    block->address = 0;
  }
  shared_file_young();
}

uint32_t stack_of_block(uintptr_t address) {
  if (!address) return STACK_LOST;
  if (young_place(address)->address == address) return settled(young_place(address)->stack);
  SmallBlock *entry = small_find(&pooled_blocks, address);
  return entry ? entry->stack : shared_find(address).stack;
}

void python_blocks_visit(BlockVisitor visit) {
  for (uintptr_t page = 0; (page = small_next_page(&pooled_blocks, page + HEAP_PAGE));) {
    size_t count;
    const SmallBlock *entries = small_entries(&pooled_blocks, page, &count);
    for (size_t i = 0; i < count; i++) {
      if (entries[i].stack) visit(page + entries[i].offset, entries[i].size, entries[i].stack);
    }
  }
  shards_visit(TOTAL_PYTHON, visit);
}

void python_blocks_reset(void) {
  for (YoungBlock *block = young_blocks; block < young_blocks + COUNT_OF(young_blocks); block++) {
    if (block->address) block->address = 0;
  }
  small_reset(&pooled_blocks);
  pool_release(&pooled_pages);
}
