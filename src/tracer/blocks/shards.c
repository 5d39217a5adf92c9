#include "shards.h"

#include "small_blocks.h"

typedef struct {
  uintptr_t address;
  SharedBlock block;
} Entry;

/// The pages of small blocks in its addresses, and a hash table with linear probing for the rest.
struct Shard {
  Lock lock;
  uint32_t count, capacity;
  /// The counts outside which the shard is resized.
  uint32_t fewest, most;
  Entry *entries;
  Pool pages;
} __attribute__((aligned(64)));

enum { SHARD_BITS = 6, SMALLEST_SHARD = 4096 / sizeof(Entry), LARGEST_SPARSE_SHARD = 8192 };

static Shard shards[1 << SHARD_BITS];
static SmallBlocks small_shared_blocks;

// Neighbours share a shard, so that threads with their own arenas seldom meet.
Shard *shard_lock(uintptr_t address) {
  Shard *shard = &shards[scramble(address >> 16) >> (64 - SHARD_BITS)];
  return lock_take(&shard->lock) ? shard : NULL;
}

void shard_unlock(Shard *shard) { lock_release(&shard->lock); }

static uint32_t home_of(const Shard *shard, uintptr_t address) {
  uint64_t hash = scramble(address);
  return (scramble(hash ^ hash >> 32) >> 32) * shard->capacity >> 32;
}

static uint32_t after(const Shard *shard, uint32_t index) { return index + 1 == shard->capacity ? 0 : index + 1; }

/// The address's entry, or the empty one where it would go.
INLINE Entry *probe(const Shard *shard, uintptr_t address) {
  uint32_t index = home_of(shard, address);
  while (shard->entries[index].address && shard->entries[index].address != address) index = after(shard, index);
  return &shard->entries[index];
}

// A small shard is kept sparse, for speed. A large one is kept over two thirds full: under 24 bytes a block.
COLD static bool resize(Shard *shard) {
  uint64_t wanted = (uint64_t)shard->count * 4;
  if (wanted > LARGEST_SPARSE_SHARD) wanted = (uint64_t)shard->count * 29 / 20;
  if (wanted < LARGEST_SPARSE_SHARD && shard->count * 4 > LARGEST_SPARSE_SHARD) wanted = LARGEST_SPARSE_SHARD;
  uint32_t capacity = wanted ? (wanted + SMALLEST_SHARD - 1) / SMALLEST_SHARD * SMALLEST_SHARD : SMALLEST_SHARD;
  Entry *entries = system_map(capacity * sizeof(Entry), capacity * sizeof(Entry)), *old = shard->entries;
  if (!entries) return false;
  uint32_t old_capacity = shard->capacity;
  shard->entries = entries;
  shard->capacity = capacity;
  shard->most = capacity < LARGEST_SPARSE_SHARD ? capacity / 2 : (uint64_t)capacity * 82 / 100;
  shard->fewest = capacity > LARGEST_SPARSE_SHARD ? capacity / 8 : 0;
  for (uint32_t i = 0; i < old_capacity; i++) {
    if (old[i].address) *probe(shard, old[i].address) = old[i];
  }
  system_unmap(old, old_capacity * sizeof(Entry), old_capacity * sizeof(Entry));
  return true;
}

static SharedBlock put_large(Shard *shard, uintptr_t address, SharedBlock block) {
  bool has_room = LIKELY(shard->count < shard->most) || resize(shard);
  Entry *entry = shard->entries ? probe(shard, address) : NULL;
  if (!has_room && !(entry && entry->address)) return block;
  SharedBlock earlier = entry->block;
  shard->count += !entry->address;
  *entry = (Entry){address, block};
  return earlier;
}

/// Moves later entries back over the gap, so that no probe ends early.
static void remove_entry(Shard *shard, uint32_t gap) {
  for (uint32_t next = after(shard, gap); shard->entries[next].address; next = after(shard, next)) {
    uint32_t home = home_of(shard, shard->entries[next].address);
    bool must_stay = gap < next ? gap < home && home <= next : gap < home || home <= next;
    if (must_stay) continue;
    shard->entries[gap] = shard->entries[next];
    gap = next;
  }
  shard->entries[gap] = (Entry){0};
  if (UNLIKELY(--shard->count < shard->fewest) && !resize(shard)) shard->fewest = 0;
}

static SharedBlock take_large(Shard *shard, uintptr_t address) {
  if (!shard->count) return (SharedBlock){0};
  Entry *entry = probe(shard, address);
  SharedBlock block = entry->block;
  if (entry->address) remove_entry(shard, entry - shard->entries);
  return block;
}

INLINE SharedBlock widened(SmallBlock block) { return (SharedBlock){block.stack, block.total, false, block.size}; }

SharedBlock shard_put(Shard *shard, uintptr_t address, SharedBlock block) {
  enum { EXPECTED_IN_PAGE = 3 };
  bool is_small = block.size <= LARGEST_SMALL_BLOCK && !block.is_sampled;
  SmallBlock *entry = is_small ? small_add(&small_shared_blocks, &shard->pages, address, EXPECTED_IN_PAGE) : NULL;
  if (!entry) return put_large(shard, address, block);
  SharedBlock earlier = widened(*entry);
  *entry = (SmallBlock){block.stack, block.total, address % HEAP_PAGE, block.size};
  return earlier;
}

SharedBlock shard_take(Shard *shard, uintptr_t address) {
  SmallBlock small = small_take(&small_shared_blocks, &shard->pages, address);
  return small.stack ? widened(small) : take_large(shard, address);
}

SharedBlock shard_find(Shard *shard, uintptr_t address) {
  SmallBlock *small = small_find(&small_shared_blocks, address);
  return small ? widened(*small) : shard->count ? probe(shard, address)->block : (SharedBlock){0};
}

void shards_visit(Total total, BlockVisitor visit) {
  for (uintptr_t page = 0; (page = small_next_page(&small_shared_blocks, page + HEAP_PAGE));) {
    Shard *shard = shard_lock(page);
    if (!shard) continue;
    size_t count;
    const SmallBlock *entries = small_entries(&small_shared_blocks, page, &count);
    for (size_t i = 0; i < count; i++) {
      if (entries[i].stack && entries[i].total == total) visit(page + entries[i].offset, entries[i].size, entries[i].stack);
    }
    shard_unlock(shard);
  }
  for (Shard *shard = shards; shard < shards + COUNT_OF(shards); shard++) {
    if (!lock_take(&shard->lock)) continue;
    for (uint32_t i = 0; i < shard->capacity; i++) {
      const Entry *entry = &shard->entries[i];
      if (entry->address && entry->block.total == total) visit(entry->address, entry->block.size, entry->block.stack);
    }
    lock_release(&shard->lock);
  }
}

void shards_reset(void) {
  for (Shard *shard = shards; shard < shards + COUNT_OF(shards); shard++) {
    size_t size = shard->capacity * sizeof(Entry);
    if (!shard->lock.held) system_unmap(shard->entries, size, size);
    pool_release(&shard->pages);
    zero_bytes(shard, sizeof *shard);
  }
  small_reset(&small_shared_blocks);
}
