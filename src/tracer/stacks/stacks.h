// The tree of call stacks, with each stack's change in bytes and blocks since the last report.
#pragma once
#include "sites.h"

/// Who may change a total decides how it is changed.
typedef enum {
  /// Python's small blocks, counted under the GIL.
  TOTAL_SMALL,
  /// These two are counted atomically.
  TOTAL_PYTHON,
  TOTAL_NATIVE,
  TOTAL_KINDS,
  /// A block that the device monitor counts instead.
  TOTAL_NONE = TOTAL_KINDS,
} Total;

enum {
  /// The tables had no room: the block goes unrecorded.
  STACK_LOST,
  STACK_OF_HELPER,
  /// No Python frame.
  STACK_EMPTY,
  FIRST_REAL_STACK,
};

enum { STACKS_PER_CARD = 8 };

/// Keyed by parent and site.
typedef struct {
  Record record;
  int64_t bytes[TOTAL_KINDS];
  int32_t blocks[TOTAL_KINDS];
  uint32_t reported_blocks;
} Stack;

extern Interner stacks;
/// Guards the tree and the sites, but not the totals.
extern Lock stacks_lock;
/// Changes whenever a remembered position or stack number may have come to mean another.
extern uint64_t stacks_era;
/// One for every few stacks, set when their totals change, so that a report need not read them all.
extern uint8_t changed_cards[(1 << INTERNER_BITS) / STACKS_PER_CARD];

INLINE Stack *stack_at(uint32_t stack) { return interner_at(&stacks, stack, sizeof(Stack)); }
INLINE uint32_t parent_of(const Stack *stack) { return stack->record.key.a; }
INLINE uint32_t site_of_stack(const Stack *stack) { return stack->record.key.b; }

INLINE void count_small(uint32_t number, int64_t bytes, int32_t blocks) {
  Stack *stack = stack_at(number);
  stack->bytes[TOTAL_SMALL] += bytes;
  stack->blocks[TOTAL_SMALL] += blocks;
  __atomic_store_n(&changed_cards[number / STACKS_PER_CARD], 1, __ATOMIC_RELAXED);
}

INLINE void count_shared(uint32_t number, Total total, int64_t bytes, int32_t blocks) {
  if (total == TOTAL_NONE) return;
  Stack *stack = stack_at(number);
  __atomic_fetch_add(&stack->bytes[total], bytes, __ATOMIC_SEQ_CST);
  // Blocks go last: once they reach zero the stack may be collected.
  __atomic_fetch_add(&stack->blocks[total], blocks, __ATOMIC_SEQ_CST);
  uint8_t *card = &changed_cards[number / STACKS_PER_CARD];
  if (!__atomic_load_n(card, __ATOMIC_SEQ_CST)) __atomic_store_n(card, 1, __ATOMIC_RELAXED);
}

/// Empties the tree, with no other thread in the tracer. False when there is no memory even for that.
bool stacks_reset(void);

bool stacks_need_collecting(void);

// These need `stacks_lock`.
uint32_t stack_below(uint32_t parent, uint64_t position, Instruction instruction);
void stacks_begin_era(void);
/// Spares a stack and its ancestors from the next collection.
void stacks_keep(uint32_t stack);
/// Drops the stacks that hold nothing. It also needs the GIL.
void stacks_collect(void);
