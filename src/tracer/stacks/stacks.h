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
/// Who has yet to see a change on a card.
enum { CHANGED_FOR_REPORT = 1, CHANGED_FOR_HIGH_WATER = 2, CHANGED_FOR_ALL = 3 };

/// See high_water.h. It changes under `stacks_lock`.
typedef struct {
  /// The mark that `bytes_at_mark` belongs to. At any later one the stack had `bytes_seen`.
  uint32_t serial;
  /// The deepest stack in this one, itself included, that ends in the user's code, or 0.
  uint32_t user_stack;
  int64_t bytes_at_mark, bytes_seen, bytes_listed;
} StackAtMark;

/// Keyed by parent and site.
typedef struct {
  Record record;
  int64_t bytes[TOTAL_KINDS];
  int32_t blocks[TOTAL_KINDS];
  uint32_t reported_blocks;
  /// What else is live: the bytes that have been reported, and those of TOTAL_NONE. It changes atomically.
  int64_t other_bytes;
  StackAtMark high_water;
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
  __atomic_store_n(&changed_cards[number / STACKS_PER_CARD], CHANGED_FOR_ALL, __ATOMIC_RELEASE);
}

INLINE void count_shared(uint32_t number, Total total, int64_t bytes, int32_t blocks) {
  Stack *stack = stack_at(number);
  __atomic_fetch_add(total == TOTAL_NONE ? &stack->other_bytes : &stack->bytes[total], bytes, __ATOMIC_SEQ_CST);
  // Blocks go last: once they reach zero the stack may be collected.
  if (total != TOTAL_NONE) __atomic_fetch_add(&stack->blocks[total], blocks, __ATOMIC_SEQ_CST);
  uint8_t *card = &changed_cards[number / STACKS_PER_CARD];
  if (__atomic_load_n(card, __ATOMIC_SEQ_CST) != CHANGED_FOR_ALL) __atomic_store_n(card, CHANGED_FOR_ALL, __ATOMIC_RELAXED);
}

/// Empties the tree, with no other thread in the tracer. False when there is no memory even for that.
bool stacks_reset(void);

bool stacks_need_collecting(void);

// These need `stacks_lock`.
uint32_t stack_below(uint32_t parent, uint64_t position, Instruction instruction);
void stacks_begin_era(void);
/// Visits the stacks that may have changed since the last call with this flag.
void visit_changed_stacks(int flag, void (*visit)(uint32_t stack));
/// Spares a stack and its ancestors from the next collection.
void stacks_keep(uint32_t stack);
/// Drops the stacks that hold nothing. It also needs the GIL.
void stacks_collect(void);
