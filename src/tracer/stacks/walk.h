// From a thread's frames to its stack's number. Most of a stack is as it was at the last allocation, so a walk
// checks the remembered frames, which is far quicker than following them, and looks up only those that differ.
//
// The check stops at an anchor: a frame that allocates whenever it is entered. Had it been left and entered again, that
// allocation's walk would have dropped its step. So it is the same call, and its callers cannot have moved.
//
// Before 3.11 the innermost frame can be marked as seen, and until it calls or returns nothing else needs checking.
#pragma once
#include "drafts.h"

typedef struct {
  PyFrame *frame;
  uint64_t position;
  /// The frame of the step before, or NO_FRAME for an anchor and for the outermost step.
  PyFrame *caller;
  /// In `gil_walk` it may be a draft.
  uint32_t stack;
  bool is_anchor;
} Step;

#define NO_FRAME ((PyFrame *)1)

typedef struct {
  /// Outermost first, from index 1. Index 0 stands for the empty stack and matches no frame.
  Step *steps;
  size_t size;
  /// The innermost step that holds.
  Step *top;
  uint64_t era;
  /// A guess at each frame's index, by its address.
  uint32_t hints[256];
} Walk;

/// Used by whichever thread holds the GIL, with no lock.
extern Walk gil_walk;

/// The marked frame that `gil_walk` leads to, or NULL, and its position and stack at its last allocation.
extern struct LatestCall {
  PyFrame *frame;
  uint64_t position;
  uint32_t stack;
} latest_call;

/// The last thread found to be unmuted, while recording. `gil_walk` is this thread's.
extern PyThread *ordinary_thread;

/// Whether the step outside this one holds too. A remembered frame is read only once it is known to be alive.
INLINE bool caller_holds(int minor, const Step *step) {
  // It goes on from the remembered pointer: from the one in the frame, each load would wait for the last.
  PyFrame *expected = step->caller;
  return LIKELY(caller_of(minor, step->frame) == expected && position_of(minor, expected) == step[-1].position);
}

/// The outermost step down to which the frames are as remembered, given that `step` is. The tracer's hottest loop.
INLINE const Step *verify_callers(int minor, const Step *step) {
  for (;; step -= 4) {
    if (!caller_holds(minor, step)) return step;
    if (!caller_holds(minor, step - 1)) return step - 1;
    if (!caller_holds(minor, step - 2)) return step - 2;
    if (!caller_holds(minor, step - 3)) return step - 3;
  }
}

INLINE bool step_matches(int minor, const Step *step, PyFrame *frame) {
  return step->frame == frame && step->position == position_of(minor, frame);
}

/// Whether nothing outside this step is left to check.
INLINE bool ends_stack(int minor, const Walk *walk, const Step *step) {
  return step->is_anchor || (step == walk->steps + 1 && !caller_of(minor, step->frame));
}

/// Anchors hold only while every allocation is walked, so this must follow any that was not.
INLINE void forget_gil_walk(void) {
  gil_walk.top = gil_walk.steps;
  latest_call.frame = NULL;
}

INLINE void remember_call(int minor, PyFrame *frame, uint64_t position, uint32_t stack) {
  if (can_mark_calls(minor)) latest_call = (struct LatestCall){mark_call(minor, frame) ? frame : NULL, position, stack};
}

/// The stack of the thread that holds the GIL, as a draft. The number is good until the next call.
uint32_t stack_with_gil(PyThread *thread);

INLINE bool callers_are_remembered(int minor, PyFrame *frame) {
  PyFrame *caller = caller_of(minor, frame);
  const Step *step = gil_walk.top;
  if (UNLIKELY(!caller)) return step == gil_walk.steps;
  return LIKELY(gil_walk.era == stacks_era && step_matches(minor, step, caller)) &&
         LIKELY(ends_stack(minor, &gil_walk, verify_callers(minor, step)));
}

/// The same, with no call, where the callers are as they were last time. False where it takes more work.
INLINE bool recall_stack(int minor, PyThread *thread, uint32_t *stack) {
  PyFrame *frame = innermost_frame(minor, thread);
  if (UNLIKELY(!frame)) return false;
  uint64_t position = position_of(minor, frame);
  if (can_mark_calls(minor) && LIKELY(frame == latest_call.frame && *mark_of(minor, frame) == MARKED)) {
    *stack = latest_call.stack;
    if (position == latest_call.position) return true;
  } else if (!callers_are_remembered(minor, frame)) {
    return false;
  }
  if (UNLIKELY(!(*stack = draft_find(gil_walk.top->stack, position)))) return false;
  remember_call(minor, frame, position, *stack);
  return true;
}

/// These three work with or without the GIL. The first gives the stack.
uint32_t record_for_calling_thread(uintptr_t address, size_t size, Total total);
/// Counts native memory that the caller keeps track of, and gives the stack.
uint32_t charge_calling_thread(size_t size);
/// Records an allocation that failed.
void refuse_calling_thread(size_t size);

/// With no other thread in the tracer.
bool walks_reset(void);
