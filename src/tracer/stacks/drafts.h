// Stacks that have been seen but are not yet in the tree. Most only ever allocate blocks that die young, and entering
// them in the tree takes several lookups in large tables. A draft is settled there once one of its blocks is counted.
// The GIL is the lock.
#pragma once
#include "stacks.h"

/// Drafts are numbered after the stacks, and stand in for them in the young blocks and in the walk.
enum { FIRST_DRAFT = 1 << INTERNER_BITS, MOST_DRAFTS = 1 << 14, BUCKETS_A_DRAFT = 8, SPREAD_BITS = 10 };

typedef struct {
  uint64_t position;
  /// A draft or a stack.
  uint32_t parent;
  /// STACK_LOST until it is settled.
  uint32_t stack;
  /// An Instruction. The draft is settled before its code dies.
  PyObject *code;
  int offset;
  uint16_t next_in_bucket, next_by_code;
} Draft;

/// Index 0 ends a list.
extern Draft drafts[MOST_DRAFTS];
extern uint16_t draft_buckets[MOST_DRAFTS * BUCKETS_A_DRAFT];
extern size_t last_draft;

/// Near its parent's, so that a program which keeps making new stacks works in a part that is in the processor's cache.
INLINE uint16_t *bucket_for_draft(uint32_t parent, uint64_t position) {
  return &draft_buckets[(parent * BUCKETS_A_DRAFT + (scramble(position) >> (64 - SPREAD_BITS))) % COUNT_OF(draft_buckets)];
}

/// STACK_LOST when it is absent.
INLINE uint32_t draft_find(uint32_t parent, uint64_t position) {
  for (size_t index = *bucket_for_draft(parent, position); index; index = drafts[index].next_in_bucket) {
    if (LIKELY(drafts[index].position == position && drafts[index].parent == parent)) return FIRST_DRAFT + index;
  }
  return STACK_LOST;
}

INLINE bool drafts_are_full(void) { return last_draft == MOST_DRAFTS - 1; }
/// It must be absent, and there must be room.
uint32_t draft_add(uint32_t parent, uint64_t position, Instruction instruction);

uint32_t draft_settle(size_t index);

/// With this bit in its parent, a draft stays in its bucket but is found only by those who ask with the bit. So the
/// hooks' quickest path, which has no time for a test, misses it, and a slower one sees its blocks.
#define DIVERTED 0x80000000u
/// False when there are none.
extern bool drafts_may_be_diverted;

INLINE bool is_diverted(uint32_t stack) {
  return UNLIKELY(drafts_may_be_diverted) && stack >= FIRST_DRAFT && drafts[stack - FIRST_DRAFT].parent & DIVERTED;
}
INLINE void draft_end_diversion(uint32_t draft) { drafts[draft - FIRST_DRAFT].parent &= ~DIVERTED; }
/// Diverts the settled drafts of some stacks, and no others.
void drafts_divert(bool (*is_wanted)(uint32_t stack));

/// The stack in the tree for a draft or a stack. It takes `stacks_lock` if need be.
INLINE uint32_t settled(uint32_t stack) {
  if (stack < FIRST_DRAFT) return stack;
  return drafts[stack - FIRST_DRAFT].stack ?: draft_settle(stack - FIRST_DRAFT);
}

/// These two need `stacks_lock`. The first says whether the code had any, and is safe under another interpreter's GIL.
bool drafts_forget_code(PyObject *code);
/// Nothing may refer to a draft any more.
void drafts_clear(void);
