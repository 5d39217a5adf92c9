// The bodies of hooks on allocators that may be called without the GIL.
#pragma once
#include "../blocks/shared_blocks.h"
#include "../native/sampling.h"
#include "../peak/high_water.h"
#include "../stacks/walk.h"
#include "../system/visits.h"

INLINE bool is_outermost_call(void) { return __atomic_load_n(&recording, __ATOMIC_ACQUIRE) && !inside_allocator(); }

INLINE void end_outermost_call(void) {
  if (UNLIKELY(visits_are_counted)) count_visit(-1);
}

/// Whether this call is one to record. If so, the tables stay until `end_outermost_call`.
INLINE bool begin_outermost_call(void) {
  if (!is_outermost_call()) return false;
  if (LIKELY(!visits_are_counted)) return true;
  count_visit(1);
  if (__atomic_load_n(&recording, __ATOMIC_SEQ_CST)) return true;
  count_visit(-1);
  return false;
}

INLINE SharedBlock forget_shared_block(void *address) {
  SharedBlock block = shared_remove((uintptr_t)address);
  gauge_add(-(int64_t)block.size);
  return block;
}

/// Being inlined, it has the return address of the hook.
INLINE void record_new_block(void *block, size_t size, Total total) {
  if (UNLIKELY(!block)) return size ? refuse_calling_thread(size) : (void)0;
  // Our entry for a block is often not in the cache, nor is the block. The prefetches let the two waits overlap.
  __builtin_prefetch(block, 1);
  uint32_t stack = record_for_calling_thread((uintptr_t)block, size, total);
  if (UNLIKELY(may_be_watched(stack, total)))
    watch_block((uintptr_t)block, size, stack, total, BLOCK_SHARED, (uintptr_t)__builtin_return_address(0));
}

#define TRACE_ALLOCATION(total, size, call)                                                                            \
  ({                                                                                                                   \
    void *block_;                                                                                                      \
    if (LIKELY(begin_outermost_call())) {                                                                              \
      enter_allocator();                                                                                               \
      block_ = (call);                                                                                                 \
      record_new_block(block_, (size), (total));                                                                       \
      leave_allocator();                                                                                               \
      end_outermost_call();                                                                                            \
    } else {                                                                                                           \
      enter_allocator();                                                                                               \
      block_ = (call);                                                                                                 \
      leave_allocator();                                                                                               \
    }                                                                                                                  \
    block_;                                                                                                            \
  })

// The old block leaves the table first: once it is freed, another thread may be given its address.
#define TRACE_REALLOCATION(kind, old, wanted, call)                                                                    \
  ({                                                                                                                   \
    bool moves_ = (old) && begin_outermost_call();                                                                     \
    SharedBlock old_ = moves_ ? forget_shared_block(old) : (SharedBlock){0};                                           \
    void *moved_ = TRACE_ALLOCATION(kind, wanted, call);                                                               \
    bool stays_ = !moved_ && (wanted) != 0 && old_.stack && old_.total != TOTAL_NONE;                                  \
    if (stays_) record_for_calling_thread((uintptr_t)(old), old_.size, old_.total);                                    \
    if (moves_) end_outermost_call();                                                                                  \
    moved_;                                                                                                            \
  })

#define TRACE_RELEASE(block, call)                                                                                     \
  do {                                                                                                                 \
    __builtin_prefetch((void *)((uintptr_t)(block) - sizeof(size_t)), 1);                                              \
    if ((block) && begin_outermost_call()) forget_shared_block(block), end_outermost_call();                           \
    enter_allocator();                                                                                                 \
    (call);                                                                                                            \
    leave_allocator();                                                                                                 \
  } while (0)
