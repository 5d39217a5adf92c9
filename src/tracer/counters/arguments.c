#include "arguments.h"

/// Offsets in 3.11.
enum { REFERENCES = 0, THREAD_CFRAME = 56, FRAME_FUNCTION = 0, FRAME_SLOTS = 72 };
enum { CODE_ARGUMENTS = 56, CODE_STACK_SIZE = 68, CODE_VARIABLES = 76 };

/// Whether the caller's own instruction made the call, so that the function and its arguments lie on the caller's stack.
/// Any C function in between takes more C stack than the least ever seen, which the helper's start has set.
static bool is_direct_call(PyThread *thread, PyFrame *caller, uintptr_t c_stack) {
  enum { CALL = 171, CALL_ADAPTIVE = 22, CALL_PY_WITH_DEFAULTS = 24 };
  static uintptr_t least_depth = UINTPTR_MAX;
  uint8_t operation = *FIELD(uint8_t *, caller, layout_of(11)->frame_instruction);
  if (operation != CALL && (operation < CALL_ADAPTIVE || operation > CALL_PY_WITH_DEFAULTS)) return false;
  uintptr_t depth = FIELD(uintptr_t, thread, THREAD_CFRAME) - c_stack;
  bool is_least = depth == least_depth;
  if (depth < least_depth) least_depth = depth;
  return is_least;
}

static bool is_default_of(PyObject *function, PyObject *argument) {
  enum { FUNCTION_DEFAULTS = 56, TUPLE_ITEMS = 24 };
  PyObject *defaults = FIELD(PyObject *, function, FUNCTION_DEFAULTS);
  for (size_t at = 0; defaults && at < FIELD(size_t, defaults, OBJECT_LENGTH); at++) {
    if ((&FIELD(PyObject *, defaults, TUPLE_ITEMS))[at] == argument) return true;
  }
  return false;
}

/// The slots above the top of a stack are stale, and the top is not recorded. But a passed object with just two references
/// has one in the new frame, so the lowest slot that points to it is the other.
static PyObject **slot_of_argument(PyFrame *caller, PyObject *function, PyObject *argument) {
  PyObject *code = frame_code(11, caller);
  PyObject **slot = &FIELD(PyObject *, caller, FRAME_SLOTS) + FIELD(int, code, CODE_VARIABLES);
  bool follows_function = false;
  for (PyObject **end = slot + FIELD(int, code, CODE_STACK_SIZE); slot < end; slot++) {
    if (*slot == argument) return follows_function ? slot : NULL;
    follows_function |= *slot == function;
  }
  return NULL;
}

void hand_over_arguments(PyThread *thread, PyFrame *frame, uintptr_t c_stack) {
  PyFrame *caller = innermost_frame(11, thread);
  int count = FIELD(int, frame_code(11, frame), CODE_ARGUMENTS);
  bool is_generators = FIELD(char, frame, layout_of(11)->frame_owner);
  if (!count || is_generators || !caller || !is_direct_call(thread, caller, c_stack)) return;
  PyObject *function = FIELD(PyObject *, frame, FRAME_FUNCTION);
  for (PyObject **argument = &FIELD(PyObject *, frame, FRAME_SLOTS); count--; argument++) {
    if (LIKELY(FIELD(intptr_t, *argument, REFERENCES) != 2) || is_default_of(function, *argument)) continue;
    PyObject **slot = slot_of_argument(caller, function, *argument);
    if (!slot) continue;
    FIELD(intptr_t, counter_api.none, REFERENCES)++;
    FIELD(intptr_t, *argument, REFERENCES)--;
    *slot = counter_api.none;
  }
}
