// What the tracer keeps for each thread that allocates without the GIL: its last walk, and its count of native blocks.
#pragma once
#include "direct_blocks.h"
#include "shared_blocks.h"
#include "../stacks/walk.h"

/// The native memory that a thread has added under its current stack. Only that thread writes `bytes` and `blocks`.
typedef struct {
  /// These three change under `stacks_lock`. The stack is never collected.
  uint32_t stack;
  int64_t bytes_counted, blocks_counted;
  int64_t bytes, blocks;
} Tally;

typedef struct ThreadSlot {
  /// Held during a walk.
  Lock lock;
  /// The result of the last walk. It changes under `stacks_lock` and is never collected.
  uint32_t stack;
  /// 0 in a slot that threads share, which has no tally.
  uintptr_t owner;
  Tally tally;
  /// How many more blocks this thread has put in the direct arrays than it has taken out.
  int64_t direct_blocks;
  Walk walk;
} __attribute__((aligned(64))) ThreadSlot;

extern bool walks_are_closed;

ThreadSlot *slot_enter_slowly(void);
void tally_move(Tally *tally, uint32_t stack);

/// The calling thread's, if it has one to itself.
INLINE ThreadSlot *own_slot(void) {
#ifdef __linux__
  return thread_flags.slot;
#else
  return NULL;
#endif
}

/// NULL in a forked child that has not yet been reset. To leave, release its lock.
INLINE ThreadSlot *slot_enter(void) {
  ThreadSlot *slot = own_slot();
  if (UNLIKELY(!slot)) return slot_enter_slowly();
  // Only `walks_close` ever waits for this, and it allows for a store that is not yet seen.
  enter_allocator();
  __atomic_store_n(&slot->lock.held, 1, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return slot;
}

/// As `count_shared` for a direct block, with no atomic operation where the stack is the calling thread's current one.
INLINE void count_native(uint32_t stack, int64_t bytes, int32_t blocks) {
  ThreadSlot *slot = own_slot();
  if (LIKELY(slot)) __atomic_store_n(&slot->direct_blocks, slot->direct_blocks + blocks, __ATOMIC_RELAXED);
  if (UNLIKELY(!slot || slot->tally.stack != stack)) return count_shared(stack, TOTAL_NATIVE, bytes, blocks);
  __atomic_store_n(&slot->tally.bytes, slot->tally.bytes + bytes, __ATOMIC_RELAXED);
  __atomic_store_n(&slot->tally.blocks, slot->tally.blocks + blocks, __ATOMIC_RELAXED);
}

/// By the quickest way that the block allows. The slot is the one that the calling thread has entered.
INLINE void slot_add_block(ThreadSlot *slot, uintptr_t address, size_t size, Total total, uint32_t stack) {
  if (UNLIKELY(total != TOTAL_NATIVE || !slot->owner || !direct_add(address, size, stack)))
    return shared_add(address, size, total, stack);
  if (UNLIKELY(slot->tally.stack != stack)) tally_move(&slot->tally, stack);
  count_native(stack, size, 1);
}

/// Roughly: a thread with no slot of its own frees blocks unnoticed.
int64_t slots_direct_blocks(void);

/// These two need `stacks_lock`. The first adds the tallies to the stacks' totals.
void slots_count_tallies(void);
void slots_keep_stacks(void);

/// Waits for walks without the GIL to end, and refuses later ones: at exit Python frees other threads' frames.
void walks_close(void);
/// With no other thread in the tracer.
void slots_reset(void);
/// The same while other threads live on, each with the address of its slot.
void slots_empty(void);
