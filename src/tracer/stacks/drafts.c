#include "drafts.h"

enum { CODE_LIST_BITS = 12, AHEAD = 8 };

Draft drafts[MOST_DRAFTS] __attribute__((aligned(64)));
uint16_t draft_buckets[MOST_DRAFTS * BUCKETS_A_DRAFT];
size_t last_draft;
bool drafts_may_be_diverted;
static uint16_t lists_by_code[1 << CODE_LIST_BITS];

static uint16_t *list_for(PyObject *code) { return &lists_by_code[scramble((uintptr_t)code) >> (64 - CODE_LIST_BITS)]; }

uint32_t draft_add(uint32_t parent, uint64_t position, Instruction instruction) {
  uint16_t *bucket = bucket_for_draft(parent, position), *list = list_for(instruction.code);
  size_t index = ++last_draft;
  drafts[index] = (Draft){position, parent, STACK_LOST, instruction.code, instruction.offset, *bucket, *list};
  *bucket = index;
  // Drafts are made in order, so the next ones and their children's buckets can be fetched ahead.
  __builtin_prefetch(&drafts[(index + AHEAD) % MOST_DRAFTS], 1);
  __builtin_prefetch(&draft_buckets[((index + AHEAD) * BUCKETS_A_DRAFT + (1 << SPREAD_BITS)) % COUNT_OF(draft_buckets)], 1);
  __atomic_store_n(list, index, __ATOMIC_RELEASE);
  return FIRST_DRAFT + index;
}

static uint32_t settle_with_lock(size_t index) {
  // Static, since the thread may have little stack left.
  static uint16_t unsettled[MOST_DRAFTS];
  // At its exit Python frees the names of code objects that it has not freed.
  if (python.is_finalizing()) return STACK_LOST;
  size_t count = 0;
  uint32_t stack = FIRST_DRAFT + index;
  while (stack >= FIRST_DRAFT) {
    const Draft *draft = &drafts[stack - FIRST_DRAFT];
    if (!draft->stack) unsettled[count++] = draft - drafts;
    stack = draft->stack ?: draft->parent;
  }
  while (count) {
    Draft *draft = &drafts[unsettled[--count]];
    stack = draft->stack = stack_below(stack, draft->position, (Instruction){draft->code, draft->offset});
  }
  return stack;
}

__attribute__((noinline)) uint32_t draft_settle(size_t index) {
  if (!lock_take(&stacks_lock)) return STACK_LOST;
  uint32_t stack = settle_with_lock(index);
  lock_release(&stacks_lock);
  return stack;
}

void drafts_divert(bool (*is_wanted)(uint32_t stack)) {
  drafts_may_be_diverted = false;
  for (Draft *draft = drafts + 1; draft <= drafts + last_draft; draft++) {
    bool is_to_divert = draft->stack && is_wanted(draft->stack);
    if (is_to_divert != !!(draft->parent & DIVERTED)) draft->parent ^= DIVERTED;
    drafts_may_be_diverted |= is_to_divert;
  }
}

/// Blocks and other drafts may still refer to it, but no walk will find it.
static void retire(size_t index) {
  Draft *draft = &drafts[index];
  uint16_t *link = bucket_for_draft(draft->parent, draft->position);
  while (*link != index) link = &drafts[*link].next_in_bucket;
  *link = draft->next_in_bucket;
  if (!settle_with_lock(index)) draft->parent = STACK_LOST;
  draft->code = NULL;
}

// Code that has a draft is this interpreter's, so a thread that finds one holds the right GIL. Others only read.
bool drafts_forget_code(PyObject *code) {
  bool had_drafts = false;
  uint16_t *link = list_for(code);
  for (size_t index; (index = __atomic_load_n(link, __ATOMIC_ACQUIRE));) {
    if (drafts[index].code != code) {
      link = &drafts[index].next_by_code;
      continue;
    }
    *link = drafts[index].next_by_code;
    retire(index);
    had_drafts = true;
  }
  return had_drafts;
}

void drafts_clear(void) {
  zero_bytes(draft_buckets, sizeof draft_buckets);
  zero_bytes(lists_by_code, sizeof lists_by_code);
  last_draft = 0;
  drafts_may_be_diverted = false;
}
