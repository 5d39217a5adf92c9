#include "report.h"

#include "blocks/python_blocks.h"
#include "blocks/thread_slots.h"

enum { MEMORY_PYTHON, MEMORY_NATIVE, LARGEST_KEPT_BUFFER = 64 << 10 };

Report report;
static uint32_t last_site_id, last_stack_id;
/// The unreported ancestors of the stack being reported, innermost first.
static Buffer lineage;

static bool reserve(Buffer *buffer, size_t size) { return system_grow(&buffer->data, &buffer->size, buffer->used + size); }

static void append(Buffer *buffer, const void *data, size_t size) {
  copy_bytes((char *)buffer->data + buffer->used, data, size);
  buffer->used += size;
}

#define APPEND_NUMBERS(buffer, ...) append(buffer, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))
#define NUMBERS(count) ((count) * sizeof(int64_t))

void report_clear(Buffer *buffer) {
  buffer->used = 0;
  if (buffer->size <= LARGEST_KEPT_BUFFER) return;
  system_unmap(buffer->data, buffer->size, buffer->size);
  *buffer = (Buffer){0};
}

static int64_t reported_id(uint32_t stack) {
  if (stack < FIRST_REAL_STACK) return stack == STACK_EMPTY ? 0 : NOT_REPORTED;
  uint32_t id = stack_at(stack)->record.id;
  return id ? (int64_t)id : NOT_REPORTED;
}

static size_t size_of_name(const char *name) {
  size_t size = 1;
  while (*name++) size++;
  return size;
}

static bool report_site(Record *site) {
  if (site->id) return true;
  const char *file = site_name(site->key.a), *function = site_name(site->key.b);
  size_t file_size = size_of_name(file), function_size = size_of_name(function);
  if (!reserve(&report.names, file_size + function_size) || !reserve(&report.sites, NUMBERS(2))) return false;
  append(&report.names, file, file_size);
  append(&report.names, function, function_size);
  site->id = ++last_site_id;
  APPEND_NUMBERS(&report.sites, site->id, (int32_t)site->key.c);
  return true;
}

static bool report_stack(uint32_t number) {
  for (lineage.used = 0; reported_id(number) == NOT_REPORTED; number = parent_of(stack_at(number))) {
    if (!reserve(&lineage, sizeof number)) return false;
    append(&lineage, &number, sizeof number);
  }
  for (size_t i = lineage.used / sizeof number; i > 0; i--) {
    Stack *stack = stack_at(((uint32_t *)lineage.data)[i - 1]);
    Record *site = site_record(site_of_stack(stack));
    if (!report_site(site) || !reserve(&report.stacks, NUMBERS(3))) return false;
    stack->record.id = ++last_stack_id;
    APPEND_NUMBERS(&report.stacks, stack->record.id, reported_id(parent_of(stack)), site->id);
  }
  return true;
}

static bool report_totals(uint32_t number) {
  Stack *stack = stack_at(number);
  int64_t bytes[TOTAL_KINDS], blocks[TOTAL_KINDS], changed = 0;
  for (Total total = 0; total < TOTAL_KINDS; total++) {
    changed |= bytes[total] = __atomic_load_n(&stack->bytes[total], __ATOMIC_SEQ_CST);
    changed |= blocks[total] = __atomic_load_n(&stack->blocks[total], __ATOMIC_SEQ_CST);
  }
  if (!changed) return true;
  if (number != STACK_OF_HELPER) {
    if (!report_stack(number) || !reserve(&report.deltas, NUMBERS(8))) return false;
    int64_t id = reported_id(number);
    int64_t python_bytes = bytes[TOTAL_SMALL] + bytes[TOTAL_PYTHON];
    int64_t python_blocks = blocks[TOTAL_SMALL] + blocks[TOTAL_PYTHON];
    if (python_bytes || python_blocks) APPEND_NUMBERS(&report.deltas, id, MEMORY_PYTHON, python_bytes, python_blocks);
    if (bytes[TOTAL_NATIVE] || blocks[TOTAL_NATIVE])
      APPEND_NUMBERS(&report.deltas, id, MEMORY_NATIVE, bytes[TOTAL_NATIVE], blocks[TOTAL_NATIVE]);
  }
  for (Total total = 0; total < TOTAL_KINDS; total++) {
    if (bytes[total]) __atomic_fetch_sub(&stack->bytes[total], bytes[total], __ATOMIC_SEQ_CST);
    if (blocks[total]) __atomic_fetch_sub(&stack->blocks[total], blocks[total], __ATOMIC_SEQ_CST);
    if (bytes[total]) __atomic_fetch_add(&stack->other_bytes, bytes[total], __ATOMIC_RELAXED);
    stack->reported_blocks += blocks[total];
  }
  return true;
}

static void report_or_postpone(uint32_t number) {
  if (!report_totals(number)) __atomic_store_n(&changed_cards[number / STACKS_PER_CARD], CHANGED_FOR_ALL, __ATOMIC_RELAXED);
}

void report_changes(void) {
  file_young_blocks();
  if (!lock_take(&stacks_lock)) return;
  slots_count_tallies();
  visit_changed_stacks(CHANGED_FOR_REPORT, report_or_postpone);
  lock_release(&stacks_lock);
}

int64_t report_id(uint32_t stack, bool pin) {
  if (stack < STACK_EMPTY || !lock_take(&stacks_lock)) return NOT_REPORTED;
  if (pin) stack_at(stack)->record.pinned = true;
  report_stack(stack);
  lock_release(&stacks_lock);
  return reported_id(stack);
}

/// For each stack that was asked for. A record's `scratch` is its index here, plus one.
static struct Selection {
  size_t live, wanted, credit;
} *selections;

static uint32_t place_among(int64_t id, const int64_t *ids, size_t count) {
  size_t low = 0;
  for (size_t half; count > 1; count -= half) {
    half = count / 2;
    if (ids[low + half] <= id) low += half;
  }
  return ids[low] == id ? low + 1 : 0;
}

static void count_block(uintptr_t address, size_t size, uint32_t stack) {
  (void)address, (void)size;
  uint32_t place = stack_at(stack)->record.scratch;
  if (place) selections[place - 1].live++;
}

static void select_block(uintptr_t address, size_t size, uint32_t stack) {
  uint32_t place = stack_at(stack)->record.scratch;
  if (!place) return;
  struct Selection *selection = &selections[place - 1];
  if (!selection->wanted || (selection->credit += selection->wanted) < selection->live) return;
  selection->credit -= selection->live;
  if (reserve(&report.blocks, NUMBERS(3))) APPEND_NUMBERS(&report.blocks, address, size, reported_id(stack));
}

void report_blocks(const int64_t *ids, size_t count, size_t limit) {
  file_young_blocks();
  size_t size = count * sizeof *selections;
  if (!count || !lock_take(&stacks_lock)) return;
  if ((selections = system_map(size, size))) {
    for (uint32_t number = 1; number <= stacks.highest; number++)
      stack_at(number)->record.scratch = place_among(reported_id(number), ids, count);
    python_blocks_visit(count_block);
    for (size_t i = 0; i < count; i++) selections[i].wanted = limit < selections[i].live ? limit : selections[i].live;
    python_blocks_visit(select_block);
    system_unmap(selections, size, size);
  }
  lock_release(&stacks_lock);
}
