#include "walk.h"

#include "../hooks/muting.h"
#include "../hooks/numpy_buffers.h"
#include "../blocks/python_blocks.h"
#include "../blocks/thread_slots.h"
#include "../peak/high_water.h"

enum { FRAMES_CHECKED_IN_NATIVE_CALL = 8, SHALLOWEST_ANCHOR = 4 };

Walk gil_walk;
struct LatestCall latest_call;
PyThread *ordinary_thread;

static bool make_room(Walk *walk, size_t depth) {
  if (!system_grow((void **)&walk->steps, &walk->size, (depth + 1) * sizeof(Step))) return false;
  walk->top = walk->steps;
  *walk->top = (Step){.frame = NO_FRAME, .stack = STACK_EMPTY};
  return true;
}

INLINE uint32_t *hint_for(Walk *walk, PyFrame *frame) { return &walk->hints[scramble((uintptr_t)frame) >> 56]; }

/// What still refers to a draft is given its stack. That is also the moment to drop unused stacks.
COLD static void clear_drafts(Step *innermost) {
  file_young_blocks();
  for (Step *step = innermost; step->stack >= FIRST_DRAFT; step--) step->stack = settled(step->stack);
  latest_call.frame = NULL;
  if (!lock_take(&stacks_lock)) return;
  drafts_clear();
  if (stacks_need_collecting()) {
    stacks_keep(innermost->stack);
    slots_keep_stacks();
    stacks_collect();
  }
  lock_release(&stacks_lock);
}

__attribute__((noinline)) static uint32_t add_draft(Step *caller, uint64_t position, Instruction instruction) {
  uint32_t diverted = UNLIKELY(drafts_may_be_diverted) ? draft_find(caller->stack | DIVERTED, position) : STACK_LOST;
  if (diverted) return diverted;
  if (UNLIKELY(drafts_are_full() || stacks_need_collecting())) clear_drafts(caller);
  if (UNLIKELY(__atomic_load_n(&numpy_code_ran, __ATOMIC_RELAXED))) {
    __atomic_store_n(&numpy_code_ran, false, __ATOMIC_RELAXED);
    numpy_hook_soon();
  }
  return caller->stack == STACK_LOST || drafts_are_full() ? STACK_LOST : draft_add(caller->stack, position, instruction);
}

INLINE uint32_t step_down(int minor, bool has_gil, Step *caller, PyFrame *frame, uint64_t position) {
  if (!has_gil) return stack_below(caller->stack, position, instruction_of(minor, frame));
  return draft_find(caller->stack, position) ?: add_draft(caller, position, instruction_of(minor, frame));
}

/// How many outer steps still hold, and how many frames lie inside them.
INLINE size_t steps_to_keep(int minor, Walk *walk, PyFrame *frame, size_t *new_frames) {
  while (frame) {
    const Step *guess = walk->steps + *hint_for(walk, frame);
    if (guess <= walk->top && step_matches(minor, guess, frame)) {
      const Step *outermost = verify_callers(minor, guess);
      if (ends_stack(minor, walk, outermost)) return guess - walk->steps;
      *new_frames += guess - outermost;
      frame = outermost->frame;
    }
    ++*new_frames;
    frame = caller_of(minor, frame);
  }
  return 0;
}

// Checking every caller would make a recursion's cost grow with the square of its depth. So far down in one, a frame is
// taken for an anchor. At worst its outer frames are those of an earlier descent, if nothing was allocated since.
INLINE bool is_far_in_recursion(int minor, const Step *steps, size_t depth) {
  enum { SHALLOWEST = 32, ANY_STACK_FROM = 1024, SPACING = 8, LONGEST_TURN = 4 };
  if (LIKELY(depth < SHALLOWEST || depth % SPACING)) return false;
  // Before 3.11 a frame's address says nothing of its depth.
  for (size_t turn = 1; minor >= 11 && turn <= LONGEST_TURN; turn++) {
    uint64_t position = steps[depth].position;
    if (position == steps[depth - turn].position && position == steps[depth - 4 * turn].position) return true;
  }
  return depth >= ANY_STACK_FROM;
}

INLINE uint32_t walk_frames(int minor, Walk *walk, PyFrame *frame, bool has_gil) {
  if (walk->era != stacks_era) walk->top = walk->steps;
  walk->era = stacks_era;
  size_t new_frames = 0, kept = steps_to_keep(minor, walk, frame, &new_frames), depth = kept + new_frames;
  if (UNLIKELY((depth + 1) * sizeof(Step) > walk->size) && !make_room(walk, depth)) {
    walk->top = walk->steps;
    return STACK_LOST;
  }
  Step *steps = walk->steps;
  for (size_t i = depth; i > kept; i--, frame = caller_of(minor, frame)) steps[i].frame = frame;
  uint32_t stack = steps[kept].stack;
  for (size_t i = kept + 1; i <= depth; i++) {
    frame = steps[i].frame;
    uint64_t position = steps[i].position = position_of(minor, frame);
    stack = steps[i].stack = step_down(minor, has_gil, &steps[i - 1], frame, position);
    // A walk without the GIL does not see Python's allocations, so it has no anchors.
    bool is_anchor = steps[i].is_anchor =
        has_gil && i >= SHALLOWEST_ANCHOR && (allocates_on_entry(minor, frame) || is_far_in_recursion(minor, steps, i));
    steps[i].caller = is_anchor ? NO_FRAME : steps[i - 1].frame;
    *hint_for(walk, frame) = i;
  }
  walk->top = stack == STACK_LOST ? steps : steps + depth;
  return stack;
}

// The innermost frame changes most often, so it is not among the remembered steps.
INLINE uint32_t walk_with_gil(int minor, PyThread *thread) {
  PyFrame *frame = innermost_frame(minor, thread);
  if (UNLIKELY(!frame)) {
    forget_gil_walk();
    return STACK_EMPTY;
  }
  bool has_callers = walk_frames(minor, &gil_walk, caller_of(minor, frame), true) != STACK_LOST;
  uint64_t position = position_of(minor, frame);
  uint32_t stack = has_callers ? step_down(minor, true, gil_walk.top, frame, position) : STACK_LOST;
  remember_call(minor, frame, position, stack);
  if (UNLIKELY(stack == STACK_LOST)) forget_gil_walk();
  return stack;
}

__attribute__((noinline)) uint32_t stack_with_gil(PyThread *thread) { return FOR_THIS_PYTHON(walk_with_gil, thread); }

// One native call can make millions of allocations under a deep stack. If Python has allocated nothing since the
// last of them and the innermost frames have not moved, the call is taken to be the same one.
static bool may_be_same_native_call(Total total) {
#ifdef __linux__
  bool python_ran = thread_flags.python_ran;
  thread_flags.python_ran = false;
  return total == TOTAL_NATIVE && !python_ran;
#else
  (void)total;
  return false;
#endif
}

INLINE bool is_unchanged(int minor, const Walk *walk, PyFrame *frame, bool same_call) {
  const Step *step = walk->top;
  if (!step || walk->era != __atomic_load_n(&stacks_era, __ATOMIC_RELAXED) || !step_matches(minor, step, frame))
    return false;
  if (!same_call || step - walk->steps <= FRAMES_CHECKED_IN_NATIVE_CALL)
    return ends_stack(minor, walk, verify_callers(minor, step));
  for (int i = 0; i < FRAMES_CHECKED_IN_NATIVE_CALL; i++) {
    if (!caller_holds(minor, step - i)) return false;
  }
  return true;
}

__attribute__((noinline)) static uint32_t walk_with_lock(ThreadSlot *slot, PyFrame *frame) {
  Walk *walk = &slot->walk;
  if ((!walk->steps && !make_room(walk, 0)) || !lock_take(&stacks_lock)) return STACK_LOST;
  slot->stack = FOR_THIS_PYTHON(walk_frames, walk, frame, false);
  if (slot->stack == STACK_LOST) walk->top = walk->steps;
  lock_release(&stacks_lock);
  return slot->stack;
}

INLINE bool python_ran_lately(void) {
#ifdef __linux__
  return thread_flags.python_ran;
#else
  return false;
#endif
}

INLINE bool holds_gil_as_ordinary(PyThread *thread) {
  return thread == python.thread_with_gil() && thread == __atomic_load_n(&ordinary_thread, __ATOMIC_RELAXED);
}

// The thread may not hold the GIL. Its frames stay still, since only a thread itself changes them.
INLINE uint32_t walk_shared(int minor, ThreadSlot *slot, PyThread *thread, Total total) {
  if (__atomic_load_n(&walks_are_closed, __ATOMIC_RELAXED) || python.is_finalizing()) return STACK_LOST;
  uint32_t recalled;
  if (python_ran_lately() && holds_gil_as_ordinary(thread) && recall_stack(minor, thread, &recalled)) return settled(recalled);
  if (is_muted(thread)) return STACK_OF_HELPER;
  PyFrame *frame = in_traced_interpreter(thread) ? innermost_frame(minor, thread) : NULL;
  if (!frame) return STACK_EMPTY;
  bool same_call = may_be_same_native_call(total);
  return is_unchanged(minor, &slot->walk, frame, same_call) ? slot->stack : walk_with_lock(slot, frame);
}

uint32_t record_for_calling_thread(uintptr_t address, size_t size, Total total) {
  PyThread *thread = python.own_thread();
  ThreadSlot *slot = slot_enter();
  if (!slot) return STACK_LOST;
  uint32_t stack = thread ? FOR_THIS_PYTHON(walk_shared, slot, thread, total) : STACK_EMPTY;
  if (LIKELY(stack != STACK_LOST)) slot_add_block(slot, address, size, total, stack);
  lock_release(&slot->lock);
  if (LIKELY(stack != STACK_LOST)) gauge_add(size);
  return stack;
}

uint32_t charge_calling_thread(size_t size) {
  PyThread *thread = python.own_thread();
  ThreadSlot *slot = slot_enter();
  if (!slot) return STACK_LOST;
  uint32_t stack = thread ? walk_shared(python.minor, slot, thread, TOTAL_NATIVE) : STACK_EMPTY;
  if (stack != STACK_LOST) count_shared(stack, TOTAL_NATIVE, size, 1);
  lock_release(&slot->lock);
  return stack;
}

COLD void refuse_calling_thread(size_t size) {
  // Charged with an empty block meanwhile, so that it is not collected.
  uint32_t stack = charge_calling_thread(0);
  high_water_refused(size, stack);
  if (stack != STACK_LOST) count_shared(stack, TOTAL_NATIVE, 0, -1);
}

bool walks_reset(void) {
  drafts_clear();
  // The fork may have come from a thread without the GIL while its holder was moving these, so they are not unmapped.
  zero_bytes(&gil_walk, sizeof gil_walk);
  forget_gil_walk();
  return make_room(&gil_walk, 0);
}
