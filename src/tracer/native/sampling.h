// What the hooks do for native stacks: show each new block of a growing stack to its watch. Only Linux has any.
#pragma once
#include "../stacks/stacks.h"

/// Which table a new block is in.
typedef enum { BLOCK_WITH_GIL, BLOCK_SHARED, BLOCK_MAPPED } BlockHome;

#ifdef __linux__
/// A bit for each watch that wants to see blocks.
extern uint64_t armed_watches;
/// One more than the index of the armed watch that a stack may have.
extern uint8_t watch_of_stack[1 << 16];

INLINE uint8_t *watch_place(uint32_t stack, Total total) {
  return &watch_of_stack[(uint16_t)(2 * stack + (total == TOTAL_NATIVE))];
}

INLINE bool may_be_watched(uint32_t stack, Total total) {
  return UNLIKELY(__atomic_load_n(&armed_watches, __ATOMIC_RELAXED)) &&
         __atomic_load_n(watch_place(stack, total), __ATOMIC_RELAXED);
}

/// The caller has the block in hand, and holds no lock of the tracer's but, for a mapping, theirs.
/// `caller` is the code that asked for the block, where that may be the unwinder.
void watch_block(uintptr_t address, size_t size, uint32_t stack, Total total, BlockHome home, uintptr_t caller);
/// With no other thread in the tracer.
void sampling_reset(void);
#else
INLINE bool may_be_watched(uint32_t stack, Total total) { return (void)stack, (void)total, false; }
INLINE void watch_block(uintptr_t address, size_t size, uint32_t stack, Total total, BlockHome home, uintptr_t caller) {
  (void)address, (void)size, (void)stack, (void)total, (void)home, (void)caller;
}
INLINE void sampling_reset(void) {}
#endif
