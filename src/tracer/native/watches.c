#include "watches.h"

#include "../blocks/mappings.h"
#include "../blocks/python_blocks.h"
#include "../blocks/shared_blocks.h"
#include "../stacks/walk.h"
#include "call_paths.h"
#include "loader_gate.h"
#include "strata.h"

enum { SURVIVING_AGE = 2 };
/// Nanoseconds. An unwinding that seems to take longer was interrupted.
enum { COST_WITH_GIL = 80, COST_SHARED = 20, LEAST_UNWINDING_COST = 2000, MOST_UNWINDING_COST = 300000 };
enum { MOST_CREDIT = 2000000 };

typedef struct {
  uintptr_t address;
  size_t size;
  uint32_t stack;
  Total total;
  BlockHome home;
  uintptr_t caller;
} NewBlock;

typedef struct {
  uintptr_t address;
  /// Those of the blocks that it stands for.
  int64_t bytes;
  uint32_t path;
  uint8_t age;
  bool is_mapped;
} Sample;

typedef struct {
  WatchKey key;
  /// 0 while the watch is unused.
  uint32_t stack;
  Total total;
  /// The time that it may still take.
  int64_t credit;
  uint32_t sample_count;
  bool has_new_samples, has_changed;
  Sample *samples;
} NativeWatch;

enum { SAMPLES_SIZE = SAMPLES_IN_WATCH * sizeof(Sample) };

uint64_t armed_watches;
uint8_t watch_of_stack[1 << 16];
static NativeWatch native_watches[NATIVE_WATCHES];
/// Threads use these with no lock, so they are never unmapped.
static Strata watches_strata[NATIVE_WATCHES];

#define FOR_EACH_WATCH(watch)                                                                                          \
  for (NativeWatch *watch = native_watches; watch < native_watches + NATIVE_WATCHES; watch++)                          \
    if (watch->stack)

static Strata *strata_of(const NativeWatch *watch) { return &watches_strata[watch - native_watches]; }
static uint64_t bit_of(const NativeWatch *watch) { return (uint64_t)1 << (watch - native_watches); }

static void set_armed(const NativeWatch *watch, bool is_armed) {
  uint8_t number = is_armed ? watch - native_watches + 1 : 0;
  __atomic_store_n(watch_place(watch->stack, watch->total), number, __ATOMIC_RELAXED);
  if (is_armed) __atomic_fetch_or(&armed_watches, bit_of(watch), __ATOMIC_RELAXED);
  else __atomic_fetch_and(&armed_watches, ~bit_of(watch), __ATOMIC_RELAXED);
}

static void spend(NativeWatch *watch, int64_t nanoseconds) {
  if (__atomic_sub_fetch(&watch->credit, nanoseconds, __ATOMIC_RELAXED) <= 0) set_armed(watch, false);
}

static bool is_watching(const NativeWatch *watch, const NewBlock *block) {
  return __atomic_load_n(&watch->stack, __ATOMIC_RELAXED) == block->stack && watch->total == block->total;
}

// The mark is in the block's own entry, so it goes when the block is freed, and freeing costs nothing more.
static void mark_as_sampled(const NewBlock *block) {
  if (block->home == BLOCK_MAPPED) return mappings_mark_sampled(block->address);
  // An empty block keeps the stack from being collected meanwhile.
  count_shared(block->stack, block->total, 0, 1);
  uint32_t unused;
  if (block->home == BLOCK_SHARED) shared_remove(block->address);
  else {
    size_t size = remove_block(block->address, &unused);
    ungauged_with_gil += size;
  }
  shared_file_sampled(block->address, block->size, block->total, block->stack);
  count_shared(block->stack, block->total, 0, -1);
}

static void keep_sample(NativeWatch *watch, const NewBlock *block, uint32_t path, int64_t bytes) {
  Sample *sample = watch->samples, *end = sample + watch->sample_count;
  // An earlier sample at this address is dead, but would pass for alive once this block is marked.
  while (sample < end && sample->address != block->address) sample++;
  if (sample == end) watch->sample_count++;
  else watch->has_changed |= sample->age >= SURVIVING_AGE;
  *sample = (Sample){block->address, bytes, path, 0, block->home == BLOCK_MAPPED};
  watch->has_new_samples = true;
  mark_as_sampled(block);
  if (watch->sample_count == SAMPLES_IN_WATCH) set_armed(watch, false);
}

COLD static bool take_sample(NativeWatch *watch, const NewBlock *block, int64_t bytes, const uintptr_t *depth) {
  if (is_in_unwinder(block->caller) || !loader_gate_close()) return false;
  bool has_room = is_watching(watch, block) && watch->sample_count < SAMPLES_IN_WATCH;
  if (has_room) {
    int64_t started = system_time();
    const NativeCalls *found = unwind_calls();
    strata_learn(strata_of(watch), depth, found);
    int32_t path = path_of_calls(found->calls, found->count);
    if (path != PATH_LOST) keep_sample(watch, block, path, bytes);
    uint64_t cost = LEAST_UNWINDING_COST + (system_time() - started) * 1000;
    spend(watch, cost < MOST_UNWINDING_COST ? cost : MOST_UNWINDING_COST);
  }
  loader_gate_open();
  return has_room;
}

__attribute__((noinline)) void
watch_block(uintptr_t address, size_t size, uint32_t stack, Total total, BlockHome home, uintptr_t caller) {
  const NewBlock *block = &(NewBlock){address, size, stack, total, home, caller};
  size_t number = __atomic_load_n(watch_place(block->stack, block->total), __ATOMIC_RELAXED);
  if (!number || !is_watching(&native_watches[number - 1], block)) return;
  NativeWatch *watch = &native_watches[number - 1];
  spend(watch, block->home == BLOCK_WITH_GIL ? COST_WITH_GIL : COST_SHARED);
  const uintptr_t *depth = __builtin_frame_address(0);
  uint64_t *stratum = stratum_of(strata_of(watch), depth, block->size, block->caller);
  uint32_t stands_for = stratum_pass(stratum);
  if (stands_for && take_sample(watch, block, (int64_t)stands_for * block->size, depth)) stratum_restart(stratum);
}

static void end_watch(NativeWatch *watch, bool is_intact) {
  set_armed(watch, false);
  if (is_intact) system_unmap(watch->samples, SAMPLES_SIZE, SAMPLES_SIZE);
  zero_bytes(strata_of(watch), sizeof(Strata));
  zero_bytes(watch, sizeof *watch);
}

static void begin_watch(NativeWatch *watch, WatchKey key, uint32_t stack) {
  if (!(watch->samples = system_map(SAMPLES_SIZE, SAMPLES_SIZE))) return;
  watch->key = key;
  watch->total = key % 4 ? TOTAL_NATIVE : TOTAL_PYTHON;
  __atomic_store_n(&watch->stack, stack, __ATOMIC_RELAXED);
}

void watches_assign(const WatchKey keys[NATIVE_WATCHES]) {
  FOR_EACH_WATCH(watch) {
    if (watch->key != keys[watch - native_watches]) end_watch(watch, true);
  }
  // One pass over the stacks finds all the ids.
  bool may_be_sought[1024] = {0};
  for (size_t i = 0; i < NATIVE_WATCHES; i++) {
    if (!native_watches[i].stack && keys[i] != NO_WATCH_KEY) may_be_sought[keys[i] / 4 % COUNT_OF(may_be_sought)] = true;
  }
  if (!lock_take(&stacks_lock)) return;
  for (uint32_t stack = STACK_EMPTY; stack <= stacks.highest; stack++) {
    const Record *record = &stack_at(stack)->record;
    if (!may_be_sought[record->id % COUNT_OF(may_be_sought)] || !record->in_use || (!record->id && stack != STACK_EMPTY)) continue;
    for (size_t i = 0; i < NATIVE_WATCHES; i++) {
      if (!native_watches[i].stack && keys[i] != NO_WATCH_KEY && keys[i] / 4 == record->id)
        begin_watch(&native_watches[i], keys[i], stack);
    }
  }
  lock_release(&stacks_lock);
}

static bool is_sample_alive(const NativeWatch *watch, const Sample *sample) {
  if (sample->is_mapped) return mappings_sampled_stack(sample->address) == watch->stack;
  SharedBlock block = shared_find(sample->address);
  return block.is_sampled && block.stack == watch->stack && block.total == watch->total;
}

static void drop_dead_samples(NativeWatch *watch) {
  uint32_t kept = 0;
  for (const Sample *sample = watch->samples; sample < watch->samples + watch->sample_count; sample++) {
    if (is_sample_alive(watch, sample)) watch->samples[kept++] = *sample;
    else watch->has_changed |= sample->age >= SURVIVING_AGE;
  }
  watch->sample_count = kept;
  watch->has_new_samples = false;
}

static void sweep_paths(void) {
  FOR_EACH_WATCH(watch) {
    for (uint32_t i = 0; i < watch->sample_count; i++) path_keep(watch->samples[i].path);
  }
  paths_sweep();
}

static bool is_watched_with_gil(uint32_t stack) { return may_be_watched(stack, TOTAL_PYTHON); }

void watches_grant(uint64_t wanted, int64_t nanoseconds) {
  int in_need = 0;
  FOR_EACH_WATCH(watch) {
    if (watch->has_new_samples) drop_dead_samples(watch);
    if (watch->sample_count == SAMPLES_IN_WATCH) wanted &= ~bit_of(watch);
    in_need += wanted & bit_of(watch) && watch->credit < MOST_CREDIT / 2;
  }
  if (paths_need_sweeping()) sweep_paths();
  FOR_EACH_WATCH(watch) {
    if (wanted & bit_of(watch)) {
      int64_t credit = __atomic_load_n(&watch->credit, __ATOMIC_RELAXED), share = nanoseconds / (in_need ?: 1);
      if (credit >= MOST_CREDIT / 2) strata_sample_more(strata_of(watch));
      else __atomic_fetch_add(&watch->credit, share < MOST_CREDIT - credit ? share : MOST_CREDIT - credit, __ATOMIC_RELAXED);
    }
    set_armed(watch, wanted & bit_of(watch) && watch->credit > 0);
  }
  if (!armed_watches && !drafts_may_be_diverted) return;
  drafts_divert(is_watched_with_gil);
  latest_call.frame = NULL;
}

uint64_t watches_review(void) {
  uint64_t changed = 0;
  FOR_EACH_WATCH(watch) {
    // A stack that came to hold nothing may have been collected, and its number given to another.
    if (stack_at(watch->stack)->record.id != watch->key / 4) {
      end_watch(watch, true);
      continue;
    }
    drop_dead_samples(watch);
    for (Sample *sample = watch->samples; sample < watch->samples + watch->sample_count; sample++) {
      if (sample->age < SURVIVING_AGE) watch->has_changed |= ++sample->age == SURVIVING_AGE;
    }
    if (watch->has_changed) changed |= bit_of(watch);
    watch->has_changed = false;
  }
  return changed;
}

size_t watch_survivors(size_t index, int64_t pairs[2 * SAMPLES_IN_WATCH]) {
  const NativeWatch *watch = &native_watches[index];
  size_t count = 0;
  for (uint32_t i = 0; i < watch->sample_count; i++) {
    const Sample *sample = &watch->samples[i];
    if (sample->age < SURVIVING_AGE) continue;
    int64_t *pair = pairs;
    while (pair < pairs + 2 * count && pair[0] != sample->path) pair += 2;
    if (pair == pairs + 2 * count) pair[0] = sample->path, pair[1] = 0, count++;
    pair[1] += sample->bytes;
  }
  return count;
}

void watch_thin(size_t index) {
  NativeWatch *watch = &native_watches[index];
  if (watch->sample_count < SAMPLES_IN_WATCH) return;
  watch->sample_count /= 2;
  // One of each pair, by its address: every second one could be all those of one call.
  for (uint32_t i = 0; i < watch->sample_count; i++)
    watch->samples[i] = watch->samples[2 * i + (scramble(watch->samples[2 * i].address) >> 63)];
}

void sampling_reset(void) {
  bool is_intact = !sampling_lock.held;
  sampling_lock.held = 0;
  FOR_EACH_WATCH(watch) end_watch(watch, is_intact);
  paths_reset(is_intact);
}
