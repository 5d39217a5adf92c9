// Small blocks, in a little hash table for each page of the heap. Blocks made together lie together, so this touches
// far less memory than one large table would. The caller locks the page and the pool.
#pragma once
#include "../system/pool.h"

enum { LARGEST_SMALL_BLOCK = 1023, HEAP_PAGE = 4096 };

/// No block when `stack` is 0.
typedef struct {
  uint32_t stack : 30, total : 2;
  uint16_t offset, size;
} SmallBlock;

typedef struct {
  /// For each 4 GiB of addresses, a word for each of its pages.
  uint64_t *regions[1 << 16];
  /// The part of each region that is in use. The rest is never read, so it never becomes resident.
  struct {
    uint32_t index, first_page, last_page;
  } used[256];
  size_t used_count;
  Lock used_lock;
} SmallBlocks;

/// The entry for an address: empty, or holding an earlier block there. The caller must fill it. NULL when there is no
/// room. `expected` is how many blocks the page is likely to hold.
SmallBlock *small_add(SmallBlocks *table, Pool *pool, uintptr_t address, size_t expected);
SmallBlock small_take(SmallBlocks *table, Pool *pool, uintptr_t address);
/// NULL when it is absent.
SmallBlock *small_find(SmallBlocks *table, uintptr_t address);

/// The first page from `address` on that may hold blocks, or 0.
uintptr_t small_next_page(SmallBlocks *table, uintptr_t address);
/// A page's entries, some of them empty.
const SmallBlock *small_entries(SmallBlocks *table, uintptr_t page, size_t *count);
/// Forgets every page. Their memory belongs to the pools.
void small_reset(SmallBlocks *table);
