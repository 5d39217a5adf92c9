#include "thread_slots.h"

enum { SHARED_SLOT_BITS = 6, SHARED_SLOTS = 1 << SHARED_SLOT_BITS, OWN_SLOTS = 1024 };

bool walks_are_closed;
static ThreadSlot slots[SHARED_SLOTS + OWN_SLOTS];
/// It changes under `stacks_lock`.
static size_t slots_used = SHARED_SLOTS;

#define FOR_EACH_SLOT(slot)                                                                                            \
  for (ThreadSlot *slot = slots; slot < slots + __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE); slot++)

// A thread's end goes unnoticed, but the C library gives its address to a later one, which then takes the slot over.
static void claim_slot(void) {
#ifdef __linux__
  if (thread_flags.has_sought_slot || !lock_take(&stacks_lock)) return;
  thread_flags.has_sought_slot = true;
  size_t at = SHARED_SLOTS;
  while (at < slots_used && slots[at].owner != this_thread()) at++;
  if (at < COUNT_OF(slots)) {
    slots[at].owner = this_thread();
    thread_flags.slot = &slots[at];
    if (at == slots_used) __atomic_store_n(&slots_used, at + 1, __ATOMIC_RELEASE);
  }
  lock_release(&stacks_lock);
#endif
}

__attribute__((noinline)) ThreadSlot *slot_enter_slowly(void) {
  claim_slot();
  ThreadSlot *slot = own_slot() ? own_slot() : &slots[scramble(this_thread()) >> (64 - SHARED_SLOT_BITS)];
  return lock_take(&slot->lock) ? slot : NULL;
}

static void count_tally(Tally *tally) {
  int64_t bytes = __atomic_load_n(&tally->bytes, __ATOMIC_RELAXED) - tally->bytes_counted;
  int64_t blocks = __atomic_load_n(&tally->blocks, __ATOMIC_RELAXED) - tally->blocks_counted;
  if (!bytes && !blocks) return;
  count_shared(tally->stack, TOTAL_NATIVE, bytes, blocks);
  tally->bytes_counted += bytes;
  tally->blocks_counted += blocks;
}

__attribute__((noinline)) void tally_move(Tally *tally, uint32_t stack) {
  if (!lock_take(&stacks_lock)) return;
  count_tally(tally);
  tally->stack = stack;
  lock_release(&stacks_lock);
}

int64_t slots_direct_blocks(void) {
  int64_t blocks = 0;
  FOR_EACH_SLOT(slot) blocks += __atomic_load_n(&slot->direct_blocks, __ATOMIC_RELAXED);
  return blocks;
}

void slots_count_tallies(void) {
  FOR_EACH_SLOT(slot) count_tally(&slot->tally);
}

void slots_keep_stacks(void) {
  FOR_EACH_SLOT(slot) {
    stacks_keep(slot->stack);
    stacks_keep(slot->tally.stack);
  }
}

void walks_close(void) {
  __atomic_store_n(&walks_are_closed, true, __ATOMIC_SEQ_CST);
  // A thread that entered its own slot just before that did so with a plain store, which this gives the time to arrive.
  system_nap();
  FOR_EACH_SLOT(slot) {
    if (lock_take(&slot->lock)) lock_release(&slot->lock);
  }
}

void slots_reset(void) {
  FOR_EACH_SLOT(slot) {
    if (!slot->lock.held) system_unmap(slot->walk.steps, slot->walk.size, slot->walk.size);
    if (slot->lock.held || slot->walk.steps || slot->owner) zero_bytes(slot, sizeof *slot);
  }
  slots_used = SHARED_SLOTS;
#ifdef __linux__
  thread_flags.slot = NULL;
  thread_flags.has_sought_slot = false;
#endif
}

void slots_empty(void) {
  FOR_EACH_SLOT(slot) {
    uintptr_t owner = slot->owner;
    system_unmap(slot->walk.steps, slot->walk.size, slot->walk.size);
    if (slot->walk.steps || owner) zero_bytes(slot, sizeof *slot);
    if (owner) slot->owner = owner;
  }
}
