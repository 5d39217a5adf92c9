#include "shared_blocks.h"

#include "direct_blocks.h"
#include "thread_slots.h"

enum { PLACE_BITS = 13, UPPER_BITS = 31, SIZE_BITS = 10 };

/// One word, so that it changes atomically. Its place gives the rest of the address.
typedef union {
  uint64_t word;
  struct {
    uint64_t upper_address : UPPER_BITS, stack : INTERNER_BITS, is_native : 1, size : SIZE_BITS;
  };
} Young;

bool recording;
static uint64_t young_words[1 << PLACE_BITS];

INLINE uintptr_t upper_part(uintptr_t address) { return address >> (4 + PLACE_BITS); }
INLINE bool can_be_young(uintptr_t address) { return address % 16 == 0 && upper_part(address) >> UPPER_BITS == 0; }
INLINE size_t place_of(uintptr_t address) { return (address >> 4 ^ upper_part(address)) % COUNT_OF(young_words); }
INLINE Young young_at(size_t place) { return (Young){__atomic_load_n(&young_words[place], __ATOMIC_ACQUIRE)}; }

INLINE bool replace_young(size_t place, Young old, Young new) {
  return __atomic_compare_exchange_n(&young_words[place], &old.word, new.word, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

INLINE SharedBlock grown_up(Young young) {
  return (SharedBlock){young.stack, young.is_native ? TOTAL_NATIVE : TOTAL_PYTHON, false, young.size};
}

INLINE void count_block_as(SharedBlock block, int sign) {
  if (block.stack) count_shared(block.stack, block.total, sign * (int64_t)block.size, sign);
}

// The move happens under the shard's lock, so a thread that frees the block meanwhile finds it in one place or the other.
__attribute__((noinline)) static bool evict(size_t place, Young young) {
  uintptr_t upper = young.upper_address, address = (upper << PLACE_BITS | (place ^ upper) % COUNT_OF(young_words)) << 4;
  Shard *shard = shard_lock(address);
  if (!shard) return false;
  // Counted first, so that there is no moment at which its stack seems to hold nothing.
  SharedBlock block = grown_up(young);
  count_block_as(block, 1);
  count_block_as(replace_young(place, young, (Young){0}) ? shard_put(shard, address, block) : block, -1);
  shard_unlock(shard);
  return true;
}

static void empty_place(size_t place) {
  Young young = young_at(place);
  if (young.word) evict(place, young);
}

INLINE void file_in_shard(uintptr_t address, size_t size, Total total, uint32_t stack, bool is_sampled) {
  SharedBlock block = {stack, total, is_sampled, size < LARGEST_SHARED_BLOCK ? size : LARGEST_SHARED_BLOCK};
  Shard *shard = shard_lock(address);
  if (!shard) return;
  count_block_as(block, 1);
  count_block_as(shard_put(shard, address, block), -1);
  shard_unlock(shard);
}

void shared_file(uintptr_t address, size_t size, Total total, uint32_t stack) {
  file_in_shard(address, size, total, stack, false);
}

void shared_file_sampled(uintptr_t address, size_t size, Total total, uint32_t stack) {
  file_in_shard(address, size, total, stack, true);
}

void shared_add(uintptr_t address, size_t size, Total total, uint32_t stack) {
  if (UNLIKELY(size >> SIZE_BITS || !can_be_young(address))) return shared_file(address, size, total, stack);
  Young young = {.upper_address = upper_part(address), .stack = stack, .is_native = total == TOTAL_NATIVE, .size = size};
  for (size_t place = place_of(address);;) {
    Young older = young_at(place);
    bool is_other_block = older.word && older.upper_address != young.upper_address;
    if (is_other_block ? !evict(place, older) : replace_young(place, older, young)) return;
  }
}

__attribute__((noinline)) static SharedBlock remove_filed(uintptr_t address) {
  Shard *shard = shard_lock(address);
  if (!shard) return (SharedBlock){0};
  SharedBlock block = shard_take(shard, address);
  count_block_as(block, -1);
  shard_unlock(shard);
  return block;
}

__attribute__((noinline)) static SharedBlock remove_indirect(uintptr_t address) {
  size_t place = place_of(address);
  Young young = young_at(place);
  bool is_young = young.word && young.upper_address == upper_part(address) && address % 16 == 0;
  return is_young && replace_young(place, young, (Young){0}) ? grown_up(young) : remove_filed(address);
}

SharedBlock shared_remove(uintptr_t address) {
  SharedBlock block = direct_take(address);
  if (UNLIKELY(!block.stack)) return remove_indirect(address);
  count_native(block.stack, -(int64_t)block.size, -1);
  return block;
}

void shared_file_young(void) {
  for (size_t place = 0; place < COUNT_OF(young_words); place++) empty_place(place);
}

SharedBlock shared_find(uintptr_t address) {
  SharedBlock direct = direct_find(address);
  if (direct.stack) return direct;
  empty_place(place_of(address));
  Shard *shard = shard_lock(address);
  if (!shard) return (SharedBlock){0};
  SharedBlock block = shard_find(shard, address);
  shard_unlock(shard);
  return block;
}

uint32_t shared_disown(uintptr_t start, uintptr_t address) {
  SharedBlock direct = direct_find(start);
  if (address - start < direct.size) {
    shared_file(start, direct.size, TOTAL_NONE, direct.stack);
    return shared_remove(start).stack;
  }
  empty_place(place_of(start));
  Shard *shard = shard_lock(start);
  if (!shard) return 0;
  SharedBlock block = shard_find(shard, start);
  uint32_t stack = block.total != TOTAL_PYTHON && address - start < block.size ? block.stack : 0;
  if (stack) {
    block.total = TOTAL_NONE;
    count_block_as(block, 1);
    count_block_as(shard_put(shard, start, block), -1);
  }
  shard_unlock(shard);
  return stack;
}

void shared_reset(void) {
  for (size_t place = 0; place < COUNT_OF(young_words); place++) {
    if (young_words[place]) young_words[place] = 0;
  }
  shards_reset();
  direct_reset();
}
