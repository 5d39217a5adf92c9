// Puts the tables through random operations beside a plain model: `tables_test PROPERTY FIRST_SEED COUNT`.
// test/programs/tracer-sanitizers.test.ts builds it. Even seeds also make the tables run out of memory.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mappings.h"
#include "python_blocks.h"
#include "thread_slots.h"

#define CHECK(condition)                                                                                               \
  if (!(condition)) fprintf(stderr, "seed %u, line %d: %s\n", seed, __LINE__, #condition), exit(1)

enum { STACKS = 40, BLOCKS = 1 << 15, THREADS = 4 };

static unsigned seed;
static bool memory_is_short;
static __thread uint64_t random_state;

static uint32_t below(uint32_t limit) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (random_state >> 32) * limit >> 32;
}

// Table memory comes from malloc here, so that AddressSanitizer knows its bounds and its life.
static void *map_from_heap(void *wanted, size_t size) {
  (void)wanted;
  return memory_is_short && below(3) == 0 ? (void *)-1 : calloc(1, size);
}

static void *find(void *library, const char *name) {
  if (strcmp(name, "mmap") == 0) return map_from_heap;
  return dlsym(library, strcmp(name, "munmap") == 0 ? "free" : name);
}

typedef struct {
  uintptr_t address;
  /// `room` is the distance to the next block.
  size_t size, room;
  /// 0 while the block is not live.
  uint32_t stack;
  bool has_gil, is_native;
} Block;
static Block blocks[BLOCKS];

/// Dense runs and sparse ones, in several regions, and addresses that do not fit the compact tables.
static void lay_out_blocks(void) {
  static const uintptr_t bases[] = {0x10000, 0x55FFFFFF0000, 0x7F0000000000, (uintptr_t)1 << 50};
  static const uintptr_t strides[] = {8, 16, 16, 48, 512, 4096, 1 << 17};
  uintptr_t next[COUNT_OF(bases)], stride = 0, *cursor = NULL;
  memcpy(next, bases, sizeof next);
  for (size_t i = 0; i < BLOCKS; i++) {
    if (i % 700 == 0) cursor = &next[below(COUNT_OF(next))], stride = strides[below(COUNT_OF(strides))];
    blocks[i] = (Block){.address = *cursor, .room = stride};
    *cursor += stride;
  }
}

static void allocate(Block *block, bool has_gil) {
  static const size_t edges[] = {0, 507, 508, 512, 513, 1023, 1024, 4603, 4604, UINT32_MAX, (size_t)UINT32_MAX + 1};
  block->size = below(8) ? below(below(4) ? 200 : 5000) : edges[below(COUNT_OF(edges))];
  block->stack = FIRST_REAL_STACK + below(STACKS);
  block->has_gil = has_gil;
  block->is_native = !has_gil && below(2);
  Total total = block->is_native ? TOTAL_NATIVE : TOTAL_PYTHON;
  if (has_gil) return add_block(block->address, block->size, block->stack);
  // Only the direct table relies on blocks not overlapping.
  if (block->size > block->room) return shared_add(block->address, block->size, total, block->stack);
  ThreadSlot *slot = slot_enter();
  slot_add_block(slot, block->address, block->size, total, block->stack);
  lock_release(&slot->lock);
}

static void release(Block *block) {
  uint32_t stack = 0;
  size_t size;
  if (block->has_gil) {
    size = remove_block(block->address, &stack);
  } else {
    SharedBlock removed = shared_remove(block->address);
    size = removed.size, stack = removed.stack;
  }
  CHECK((stack == block->stack && size == block->size) || (stack == 0 && memory_is_short));
  block->stack = 0;
}

static uint64_t fingerprint;
static void add_to_fingerprint(uintptr_t address, size_t size, uint32_t stack) {
  fingerprint += scramble(address) * (2 * size + 1) ^ stack;
}

/// The totals are those of the blocks that can be found, and only a lack of memory may lose one.
static void check_totals(void) {
  int64_t bytes[STACKS][2] = {0}, counts[STACKS][2] = {0};
  file_young_blocks();
  slots_count_tallies();
  fingerprint = 0;
  for (const Block *block = blocks; block < blocks + BLOCKS; block++) {
    uint32_t stack = stack_of_block(block->address);
    CHECK(stack == block->stack || (stack == 0 && table_memory.ran_out));
    if (!stack) continue;
    bytes[stack - FIRST_REAL_STACK][block->is_native] += block->size;
    counts[stack - FIRST_REAL_STACK][block->is_native]++;
    if (!block->is_native) add_to_fingerprint(block->address, block->size, stack);
  }
  for (uint32_t i = 0; i < STACKS; i++) {
    const Stack *stack = stack_at(FIRST_REAL_STACK + i);
    CHECK(stack->bytes[TOTAL_SMALL] + stack->bytes[TOTAL_PYTHON] == bytes[i][0]);
    CHECK(stack->blocks[TOTAL_SMALL] + stack->blocks[TOTAL_PYTHON] == counts[i][0]);
    CHECK(stack->bytes[TOTAL_NATIVE] == bytes[i][1] && stack->blocks[TOTAL_NATIVE] == counts[i][1]);
  }
  uint64_t expected = fingerprint;
  fingerprint = 0;
  python_blocks_visit(add_to_fingerprint);
  CHECK(fingerprint == expected);
}

/// Works on every `step`th block from `first`, until about `percent` of them are live.
static void churn(size_t first, size_t step, unsigned percent, bool may_hold_gil) {
  for (size_t i = 0, index = 0; i < 2 * BLOCKS / step; i++) {
    index = below(4) ? (index + below(3)) % (BLOCKS / step) : below(BLOCKS / step);
    Block *block = &blocks[first + index * step];
    if (block->stack) release(block);
    if (below(100) < percent) allocate(block, may_hold_gil && below(2));
  }
}

static const unsigned PERCENT_LIVE[] = {30, 100, 100, 0, 0, 60};

static void test_blocks(void) {
  lay_out_blocks();
  for (size_t phase = 0; phase < COUNT_OF(PERCENT_LIVE); phase++) {
    churn(0, 1, PERCENT_LIVE[phase], true);
    check_totals();
  }
}

static size_t thread_phase;

static void *churn_beside_others(void *argument) {
  size_t thread = (size_t)argument;
  random_state = scramble(seed * 100 + thread_phase * THREADS + thread);
  // Neighbouring blocks belong to different threads, and change hands in each phase.
  churn((thread + thread_phase) % THREADS, THREADS, PERCENT_LIVE[thread_phase], false);
  shared_file_young();
  return NULL;
}

static void test_threads(void) {
  lay_out_blocks();
  for (thread_phase = 0; thread_phase < COUNT_OF(PERCENT_LIVE); thread_phase++) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, churn_beside_others, (void *)i);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    check_totals();
  }
}

static void test_mappings(void) {
  enum { PAGES = 2000, PAGE = 4096 };
  MappingState pages[PAGES] = {0};
  for (int round = 0; round < 1000; round++) {
    size_t start = below(PAGES), length = below(below(50) ? 4 : 100), end = start + length < PAGES ? start + length : PAGES;
    bool protects = below(3) == 0;
    MappingState state = protects ? 1 + below(2) : below(3);
    (protects ? mappings_protect : mappings_set)(start * PAGE, end * PAGE, state);
    for (size_t page = start; page < end; page++) {
      if (!protects || pages[page]) pages[page] = state;
    }
    if (round % 10) continue;
    int64_t usable = 0;
    for (size_t page = 0; page < PAGES; page++) {
      MappingState found = mappings_state_at(page * PAGE + below(PAGE));
      CHECK(found == pages[page] || (found == MAPPING_UNKNOWN && table_memory.ran_out));
      usable += found == MAPPING_USABLE;
    }
    CHECK(stack_at(STACK_EMPTY)->bytes[TOTAL_NATIVE] == usable * PAGE);
  }
  mappings_set(0, PAGES * PAGE, MAPPING_UNKNOWN);
  CHECK(stack_at(STACK_EMPTY)->bytes[TOTAL_NATIVE] == 0 && stack_at(STACK_EMPTY)->blocks[TOTAL_NATIVE] == 0);
}

static void test_interner(void) {
  enum { KEYS = 20000 };
  static Interner table;
  uint32_t numbers[KEYS] = {0}, count = 0;
  for (int round = 1; round <= 5 * KEYS; round++) {
    uint32_t i = below(KEYS);
    Key key = {i % 7, i / 7 % 11, i / 77};
    CHECK(interner_find(&table, key) == numbers[i]);
    if (!numbers[i]) {
      numbers[i] = interner_add(&table, key, sizeof(Record));
      CHECK(numbers[i] ? ((Record *)interner_at(&table, numbers[i], sizeof(Record)))->id == 0 : table_memory.ran_out);
      if (numbers[i]) ((Record *)interner_at(&table, numbers[i], sizeof(Record)))->id = i + 1, count++;
    } else if (below(4) == 0) {
      CHECK(((Record *)interner_at(&table, numbers[i], sizeof(Record)))->id == i + 1);
      interner_remove(&table, numbers[i]);
      numbers[i] = 0, count--;
    }
    if (round % (2 * KEYS) == 0) {
      for (i = 0; i < KEYS; i++) {
        if (numbers[i] && below(2)) numbers[i] = 0, count--;
        if (numbers[i]) ((Record *)interner_at(&table, numbers[i], sizeof(Record)))->marked = true;
      }
      interner_sweep(&table, NULL);
    }
    CHECK(table.count == count && table.highest <= KEYS);
  }
  interner_reset(&table, true);
}

static PyThread *no_thread(void) { return NULL; }
static void after_fork(void) {}

int main(int count, char **words) {
  static const struct {
    const char *name;
    void (*test)(void);
  } properties[] = {{"blocks", test_blocks}, {"threads", test_threads}, {"mappings", test_mappings}, {"interner", test_interner}};
  size_t property = 0;
  while (count == 4 && property < COUNT_OF(properties) && strcmp(properties[property].name, words[1])) property++;
  CHECK(count == 4 && property < COUNT_OF(properties) && system_start(find, RTLD_DEFAULT, after_fork));
  python.own_thread = no_thread;
  for (seed = atoi(words[2]); seed < (unsigned)(atoi(words[2]) + atoi(words[3])); seed++) {
    random_state = scramble(seed);
    memory_is_short = table_memory.ran_out = false;
    CHECK(stacks_reset());
    for (uint32_t i = 0; i < STACKS; i++) CHECK(interner_add(&stacks, (Key){STACK_EMPTY, i, 0}, sizeof(Stack)));
    size_t resident = table_memory.resident;
    memory_is_short = seed % 2 == 0;
    properties[property].test();
    CHECK(memory_is_short || !table_memory.ran_out);
    python_blocks_reset();
    shared_reset();
    slots_reset();
    mappings_reset();
    CHECK(table_memory.resident == resident);
  }
  puts("passed");
}
