#include "stacks.h"

#include "../peak/high_water.h"

enum { FIRST_COLLECTION = 1 << 16, FOLD_RECURSION_ABOVE = 1 << 14, LONGEST_CYCLE = 64, SHORTCUT_BITS = 14 };

Interner stacks;
Lock stacks_lock __attribute__((aligned(64)));
uint64_t stacks_era __attribute__((aligned(64)));
uint8_t changed_cards[(1 << INTERNER_BITS) / STACKS_PER_CARD] __attribute__((aligned(8)));
static uint32_t next_collection;
static bool needs_collecting;

/// The stack that a position leads to from a parent.
static struct {
  uint64_t position_in_era;
  uint32_t parent, stack;
} shortcuts[1 << SHORTCUT_BITS];

void stacks_begin_era(void) {
  // Eras look random, so that a position mixed with an old one matches nothing.
  __atomic_store_n(&stacks_era, scramble(stacks_era + 1), __ATOMIC_RELAXED);
}

bool stacks_reset(void) {
  bool is_intact = !stacks_lock.held;
  stacks_lock.held = 0;
  zero_bytes(changed_cards, stacks.highest / STACKS_PER_CARD + 1);
  interner_reset(&stacks, is_intact);
  sites_reset(is_intact);
  stacks_begin_era();
  next_collection = FIRST_COLLECTION;
  needs_collecting = false;
  for (uint32_t root = 1; root < FIRST_REAL_STACK; root++) {
    if (!interner_add(&stacks, (Key){0, 0, root}, sizeof(Stack))) return false;
    stack_at(root)->record.pinned = true;
  }
  return true;
}

// Recursion from two call sites makes a new stack for every call. Where a site is entered a third time without
// leaving its file, this gives its second entry, which has the same innermost line and the same line of the user's.
static uint32_t earlier_turn_of_recursion(uint32_t parent, uint32_t site) {
  uint32_t file = site_record(site)->key.a, nearest = 0;
  for (int step = 0; step < LONGEST_CYCLE && parent >= FIRST_REAL_STACK; step++) {
    const Stack *ancestor = stack_at(parent);
    if (site_of_stack(ancestor) == site) {
      if (nearest) return nearest;
      nearest = parent;
    } else if (site_record(site_of_stack(ancestor))->key.a != file) {
      break;
    }
    parent = parent_of(ancestor);
  }
  return 0;
}

static uint32_t look_up(uint32_t parent, Instruction instruction) {
  // All that a library's import allocates goes on the importing line: nobody needs those stacks apart.
  bool is_importing = parent >= FIRST_REAL_STACK && site_origin(site_of_stack(stack_at(parent))) == ORIGIN_IMPORT_MACHINERY;
  uint32_t site = site_of(instruction, is_importing);
  if (parent < STACK_EMPTY || site == SITE_HIDDEN) return parent;
  if (site == SITE_OF_HELPER) return STACK_OF_HELPER;
  if (site == SITE_LOST) return STACK_LOST;
  Key key = {parent, site, 0};
  uint32_t stack = interner_find(&stacks, key);
  if (!stack && stacks.highest > FOLD_RECURSION_ABOVE) stack = earlier_turn_of_recursion(parent, site);
  if (stack || !(stack = interner_add(&stacks, key, sizeof(Stack)))) return stack;
  stack_at(stack)->high_water.user_stack = site_origin(site) == ORIGIN_USER ? stack : stack_at(parent)->high_water.user_stack;
  return stack;
}

uint32_t stack_below(uint32_t parent, uint64_t position, Instruction instruction) {
  __auto_type shortcut = &shortcuts[scramble(position + ((uint64_t)parent << 24)) >> (64 - SHORTCUT_BITS)];
  if (shortcut->position_in_era == (position ^ stacks_era) && shortcut->parent == parent) return shortcut->stack;
  uint32_t stack = look_up(parent, instruction);
  if (stack != STACK_LOST) *shortcut = (__typeof__(*shortcut)){position ^ stacks_era, parent, stack};
  if (stacks.count >= next_collection) __atomic_store_n(&needs_collecting, true, __ATOMIC_RELAXED);
  return stack;
}

void visit_changed_stacks(int flag, void (*visit)(uint32_t stack)) {
  for (uint32_t card = 0; card <= stacks.highest / STACKS_PER_CARD; card++) {
    if (!(__atomic_load_n(&changed_cards[card], __ATOMIC_RELAXED) & flag)) continue;
    __atomic_fetch_and(&changed_cards[card], ~flag, __ATOMIC_SEQ_CST);
    for (uint32_t number = card * STACKS_PER_CARD; number < (card + 1) * STACKS_PER_CARD; number++) {
      if (number > 0 && number <= stacks.highest) visit(number);
    }
  }
}

bool stacks_need_collecting(void) { return __atomic_load_n(&needs_collecting, __ATOMIC_RELAXED); }

void stacks_keep(uint32_t number) {
  while (number) {
    Stack *stack = stack_at(number);
    if (stack->record.marked) return;
    stack->record.marked = true;
    if (number >= FIRST_REAL_STACK) site_record(site_of_stack(stack))->marked = true;
    number = parent_of(stack);
  }
}

static bool holds_anything(const Stack *stack) {
  bool holds = stack->record.pinned || stack->reported_blocks || stack->high_water.bytes_seen || bytes_at_high_water(stack);
  for (Total total = 0; total < TOTAL_KINDS; total++) {
    holds |= __atomic_load_n(&stack->blocks[total], __ATOMIC_ACQUIRE) != 0;
    holds |= __atomic_load_n(&stack->bytes[total], __ATOMIC_RELAXED) != 0;
  }
  return holds;
}

void stacks_collect(void) {
  for (uint32_t number = 1; number <= stacks.highest; number++) {
    const Stack *stack = stack_at(number);
    if (stack->record.in_use && holds_anything(stack)) stacks_keep(number);
  }
  interner_sweep(&stacks, NULL);
  sites_sweep();
  stacks_begin_era();
  next_collection = stacks.count > FIRST_COLLECTION / 2 ? stacks.count * 2 : FIRST_COLLECTION;
  __atomic_store_n(&needs_collecting, false, __ATOMIC_RELAXED);
}
