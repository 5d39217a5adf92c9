#include "small_blocks.h"

enum { PAGES_PER_REGION = 1 << 20, REGION_SIZE = PAGES_PER_REGION * sizeof(uint64_t) };
enum { ENTRY_SHIFT = 3, SMALLEST_CAPACITY_SHIFT = 2, LARGEST_CAPACITY_SHIFT = POOL_LARGEST_SHIFT - ENTRY_SHIFT };

// A page's word is 0, or the address of its entries, with the log of their capacity below it and their count above.
#define ONE_BLOCK ((uint64_t)1 << 48)
INLINE SmallBlock *entries_of(uint64_t page) { return (SmallBlock *)(page & (ONE_BLOCK - 16)); }
INLINE unsigned capacity_shift_of(uint64_t page) { return page & 15; }
INLINE size_t capacity_of(uint64_t page) { return page ? (size_t)1 << capacity_shift_of(page) : 0; }
INLINE size_t count_of(uint64_t page) { return page / ONE_BLOCK; }
INLINE size_t most_for(size_t capacity) { return capacity * 7 / 8; }

INLINE uint64_t *page_of(SmallBlocks *table, uintptr_t address) {
  if (UNLIKELY(address >> 32 >= COUNT_OF(table->regions))) return NULL;
  uint64_t *region = __atomic_load_n(&table->regions[address >> 32], __ATOMIC_ACQUIRE);
  return region ? &region[address / HEAP_PAGE % PAGES_PER_REGION] : NULL;
}

/// The offset's entry, or the empty one where it would go.
INLINE SmallBlock *probe_page(uint64_t page, size_t offset) {
  SmallBlock *entries = entries_of(page);
  size_t mask = ((size_t)1 << capacity_shift_of(page)) - 1, index = offset / 16 & mask;
  while (entries[index].stack && entries[index].offset != offset) index = (index + 1) & mask;
  return &entries[index];
}

static uint64_t *open_page(SmallBlocks *table, uintptr_t address) {
  uintptr_t index = address >> 32, page = address / HEAP_PAGE % PAGES_PER_REGION;
  if (index >= COUNT_OF(table->regions) || !lock_take(&table->used_lock)) return NULL;
  __auto_type used = table->used;
  while (used < table->used + table->used_count && used->index != index) used++;
  if (!table->regions[index] && table->used_count < COUNT_OF(table->used)) {
    uint64_t *region = system_map(REGION_SIZE, 0);
    used->index = index;
    used->first_page = used->last_page = page;
    table->used_count += region != NULL;
    __atomic_store_n(&table->regions[index], region, __ATOMIC_RELEASE);
  }
  if (table->regions[index] && page < used->first_page) used->first_page = page;
  if (table->regions[index] && page > used->last_page) used->last_page = page;
  lock_release(&table->used_lock);
  return page_of(table, address);
}

static void close_page(Pool *pool, uint64_t *page) {
  pool_return(pool, entries_of(*page), capacity_shift_of(*page) + ENTRY_SHIFT);
  *page = 0;
}

__attribute__((noinline)) static bool resize_page(Pool *pool, uint64_t *page, size_t room) {
  unsigned shift = SMALLEST_CAPACITY_SHIFT;
  while (most_for((size_t)1 << shift) < room) shift++;
  SmallBlock *entries = shift <= LARGEST_CAPACITY_SHIFT ? pool_take(pool, shift + ENTRY_SHIFT) : NULL;
  if (!entries) return false;
  uint64_t resized = count_of(*page) * ONE_BLOCK | (uintptr_t)entries | shift;
  const SmallBlock *old = entries_of(*page);
  for (size_t i = 0, capacity = capacity_of(*page); i < capacity; i++) {
    if (old[i].stack) *probe_page(resized, old[i].offset) = old[i];
  }
  if (*page) close_page(pool, page);
  *page = resized;
  return true;
}

SmallBlock *small_add(SmallBlocks *table, Pool *pool, uintptr_t address, size_t expected) {
  uint64_t *page = page_of(table, address);
  if (UNLIKELY(!page || !*page) && !((page = open_page(table, address)) && resize_page(pool, page, expected))) return NULL;
  SmallBlock *entry = probe_page(*page, address % HEAP_PAGE);
  if (UNLIKELY(entry->stack)) return entry;
  if (UNLIKELY(count_of(*page) == most_for(capacity_of(*page)))) {
    if (!resize_page(pool, page, count_of(*page) + 1)) return NULL;
    entry = probe_page(*page, address % HEAP_PAGE);
  }
  *page += ONE_BLOCK;
  return entry;
}

SmallBlock small_take(SmallBlocks *table, Pool *pool, uintptr_t address) {
  uint64_t *page = page_of(table, address);
  if (!page || !*page) return (SmallBlock){0};
  SmallBlock *entries = entries_of(*page), *entry = probe_page(*page, address % HEAP_PAGE), block = *entry;
  if (!block.stack) return (SmallBlock){0};
  // Later entries move back over the gap, so that no probe ends early.
  size_t mask = capacity_of(*page) - 1, gap = entry - entries;
  for (size_t next = (gap + 1) & mask; entries[next].stack; next = (next + 1) & mask) {
    if (((next - entries[next].offset / 16) & mask) < ((next - gap) & mask)) continue;
    entries[gap] = entries[next];
    gap = next;
  }
  entries[gap] = (SmallBlock){0};
  *page -= ONE_BLOCK;
  if (UNLIKELY(count_of(*page) == 0)) close_page(pool, page);
  else if (UNLIKELY(count_of(*page) == capacity_of(*page) / 16)) resize_page(pool, page, 2 * count_of(*page));
  return block;
}

SmallBlock *small_find(SmallBlocks *table, uintptr_t address) {
  uint64_t *page = page_of(table, address);
  SmallBlock *entry = page && *page ? probe_page(*page, address % HEAP_PAGE) : NULL;
  return entry && entry->stack ? entry : NULL;
}

uintptr_t small_next_page(SmallBlocks *table, uintptr_t address) {
  uintptr_t nearest = 0;
  if (!lock_take(&table->used_lock)) return 0;
  for (__auto_type used = table->used; used < table->used + table->used_count; used++) {
    uintptr_t base = (uintptr_t)used->index << 32, first = base + (uintptr_t)used->first_page * HEAP_PAGE;
    uintptr_t next = first > address ? first : address;
    if (next <= base + (uintptr_t)used->last_page * HEAP_PAGE && (!nearest || next < nearest)) nearest = next;
  }
  lock_release(&table->used_lock);
  return nearest;
}

const SmallBlock *small_entries(SmallBlocks *table, uintptr_t page, size_t *count) {
  uint64_t word = *page_of(table, page);
  *count = capacity_of(word);
  return entries_of(word);
}

void small_reset(SmallBlocks *table) {
  for (size_t i = 0; i < table->used_count; i++) {
    uint64_t **region = &table->regions[table->used[i].index];
    system_unmap(*region, REGION_SIZE, 0);
    *region = NULL;
  }
  table->used_count = table->used_lock.held = 0;
}
