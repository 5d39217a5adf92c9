#include "events.h"

Counting counting;
unsigned tracing_era;

static struct {
  Function *function;
  PyFrame *frame;
  int first_line, last_line;
} frame_watches[MOST_WATCHES];

// Before 3.10 a RecursionError lifts the limit until the stack has shrunk again, and passing it then aborts Python.
// So the helper must not even try so close to the limit. Later versions let it find out for itself.
bool has_room_for_helper(void) {
  enum { THREAD_DEPTH = 32, HELPER_FRAMES = 110 };
  if (python.minor >= 10) return true;
  return FIELD(int, python.thread_with_gil(), THREAD_DEPTH) + HELPER_FRAMES < counter_api.recursion_limit();
}

EventResult helper_returned(PyObject *result) {
  if (result) {
    python.release(result);
    return EVENT_SEEN;
  }
  bool is_ours = counter_api.error_matches(*counter_api.recursion_error) || counter_api.error_matches(*counter_api.memory_error);
  if (is_ours) python.clear_error();
  return is_ours ? EVENT_SEEN : EVENT_RAISED;
}

COLD static EventResult ring_helper(RingReason reason, uint64_t value, PyObject *code) {
  if (!counting.ring || !has_room_for_helper()) return EVENT_SEEN;
  return helper_returned(counter_api.call(counting.ring, "iKO", reason, value, code));
}

INLINE EventResult at_boundary(Counter *counter, PyObject *code) {
  if (UNLIKELY(counter->count >= counter->alarm && counter->rank >= counting.lowest_rank)) {
    // Other threads run while the helper writes, and must not ring too.
    counter->alarm = INT64_MAX;
    return ring_helper(RING_ALARM, counter - counters, code);
  }
  return UNLIKELY(counting.rings_at_each_boundary) ? ring_helper(RING_BOUNDARY, counter - counters, code) : EVENT_SEEN;
}

/// How many calls this one adds: none if it comes straight from the user's code.
static int calls_from_outside(Function *function, PyFrame *caller, bool sees_loops) {
  int minor = python.minor;
  while (caller && instruction_of(minor, caller).offset == NOT_STARTED) caller = caller_of(minor, caller);
  PyObject *code = caller ? frame_code(minor, caller) : NULL;
  if (!code || !(role_of_code(code) & FILE_IS_USERS)) return 1;
  // Native code leaves no frame. It shows when one instruction of one call leads here twice.
  uint64_t position = position_of(minor, caller);
  if (position == function->native_caller) return 1;
  Function *outer = function_of(code);
  if (!outer || outer->is_partly_unseen || !sees_loops || function->is_special_method) return 0;
  CallSite *last = &function->last_direct_call;
  if (last->frame == caller && last->position == position && last->progress == outer->progress) {
    function->native_caller = position;
    return 2;
  }
  *last = (CallSite){caller, position, outer->progress};
  return 0;
}

EventResult count_call(Function *function, PyObject *code, PyFrame *caller, bool sees_loops) {
  // Watching these costs about half a millisecond.
  enum { MOST_DIRECT_CALLS = 10000 };
  Counter *counter = &counters[function->calls];
  if (counter->is_retired || (!counter->count && function->direct_calls > MOST_DIRECT_CALLS)) {
    function->is_partly_unseen = true;
    return EVENT_NEEDLESS;
  }
  EventResult result = EVENT_SEEN;
  if (counter->counts_all_calls) result = at_boundary(counter, code);
  // The helper may have just changed that.
  if (counter->counts_all_calls) {
    counter->count++;
  } else {
    int calls = function->is_callable ? calls_from_outside(function, caller, sees_loops) : 0;
    function->direct_calls += !calls;
    if (calls && result == EVENT_SEEN) {
      counter->count += calls - 1;
      result = at_boundary(counter, code);
      counter->count++;
    }
  }
  function->progress++;
  return result;
}

EventResult count_jump(Function *function, PyObject *code, int target) {
  Counter *counter = counter_of(function, target);
  if (UNLIKELY(!counter || counter->is_retired)) {
    function->is_partly_unseen = true;
    return EVENT_NEEDLESS;
  }
  function->progress++;
  counter->count++;
  return at_boundary(counter, code);
}

void watch_frame(int slot, Function *function, PyFrame *frame, int first_line, int last_line) {
  __auto_type watch = &frame_watches[slot];
  if (watch->function) watch->function->watches &= ~((uint64_t)1 << slot);
  if (function) function->watches |= (uint64_t)1 << slot;
  if (function && frame != watch->frame) tracing_era++;
  watch->function = function;
  watch->frame = frame;
  watch->first_line = first_line;
  watch->last_line = last_line;
}

/// Rings for the watches on this frame that the line lies outside of. -1 lies outside of all.
static EventResult end_watches(Function *function, PyObject *code, PyFrame *frame, int line, RingReason reason) {
  uint64_t ended = 0;
  bool may_end_one = false;
  for (uint64_t left = function->watches; left; left &= left - 1) {
    int slot = __builtin_ctzll(left);
    if (line >= frame_watches[slot].first_line && line <= frame_watches[slot].last_line) continue;
    may_end_one = true;
    if (frame_watches[slot].frame != frame) continue;
    ended |= (uint64_t)1 << slot;
    watch_frame(slot, NULL, NULL, 0, 0);
  }
  return ended ? ring_helper(reason, ended, code) : may_end_one ? EVENT_SEEN : EVENT_NEEDLESS;
}

EventResult check_line(Function *function, PyObject *code, PyFrame *frame, int line) {
  return line < 0 ? EVENT_SEEN : end_watches(function, code, frame, line, RING_LEFT);
}

EventResult check_end(Function *function, PyObject *code, PyFrame *frame, bool by_exception) {
  return end_watches(function, code, frame, -1, by_exception ? RING_RAISED : RING_LEFT);
}
