// The functions that phases/counters.py calls through ctypes, with the GIL and after `leakline_prepare`.
#include "frame_hook.h"
#include "monitoring.h"
#include "thread_tracing.h"

/// Under the tracemalloc engine no self-check has run. So the offsets are tried on the caller, outermost read first.
static bool reads_frames_rightly(PyObject *frame_object, PyObject *code, PyObject *file, PyObject *name) {
  const Layout *layout = python.layout;
  if (FIELD(PyObject *, code, layout->code_file) != file || FIELD(PyObject *, code, layout->code_name) != name) return false;
  PyFrame *frame = innermost_frame(python.minor, python.thread_with_gil());
  return frame == frame_in_object(frame_object) && frame_code(python.minor, frame) == code;
}

/// It changes nothing in the interpreter. The last four are the caller's frame, its code, and that one's file and name.
EXPORT bool leakline_counters_connect(FindSymbol find, void *library, const FileRule *rules, size_t rule_count,
                                      PyObject *frame, PyObject *code, PyObject *file, PyObject *name) {
  bool found = true;
#define FIND(field, name) found &= (counter_api.field = find(library, name)) != NULL
  FIND(hash, "PyObject_Hash");
  FIND(match_end, "PyUnicode_Tailmatch");
  FIND(find_text, "PyUnicode_Find");
  FIND(call, "PyObject_CallFunction");
  FIND(error_matches, "PyErr_ExceptionMatches");
  FIND(recursion_limit, "Py_GetRecursionLimit");
  FIND(recursion_error, "PyExc_RecursionError");
  FIND(memory_error, "PyExc_MemoryError");
  FIND(none, "_Py_NoneStruct");
#undef FIND
  counter_api.find = find;
  counter_api.library = library;
  for (int slot = 0; slot < MOST_WATCHES; slot++) watch_frame(slot, NULL, NULL, 0, 0);
  zero_bytes(&counting, sizeof counting);
  functions_set_rules(rules, rule_count);
  return found && reads_frames_rightly(frame, code, file, name);
}

EXPORT Counter *leakline_counters(void) { return counters; }
EXPORT Counting *leakline_counting(void) { return &counting; }

EXPORT PyObject *leakline_monitoring_callback(int event, PyObject *disable) { return monitoring_callback(event, disable); }
EXPORT bool leakline_hook_frames(void) { return frame_hook_install(); }
EXPORT void leakline_unhook_frames(void) { frame_hook_remove(); }
EXPORT void leakline_trace_running_loops(void) { frame_hook_trace_running_loops(); }
EXPORT void leakline_trace_all_threads(void) { frame_hook_trace_all_threads(); }

/// Its index, or 0 if there is none.
EXPORT size_t leakline_counter_of(PyObject *code, int offset) {
  Function *function = function_of(code);
  Counter *counter = function ? counter_of(function, offset) : NULL;
  return counter ? counter - counters : 0;
}

/// Writes the index and the rise of up to `room` counters that have moved since they were last asked for.
EXPORT size_t leakline_take_rises(int64_t *pairs, size_t room) {
  size_t taken = 0;
  for (size_t at = 1; at < counters_used && taken < room; at++) {
    Counter *counter = &counters[at];
    if (counter->count == counter->told) continue;
    pairs[2 * taken] = at;
    pairs[2 * taken++ + 1] = counter->count - counter->told;
    counter->told = counter->count;
  }
  return taken;
}

EXPORT void leakline_watch(int slot, PyObject *frame_object, int first_line, int last_line) {
  PyFrame *frame = frame_in_object(frame_object);
  PyObject *code = frame_code(python.minor, frame);
  watch_frame(slot, code ? function_of(code) : NULL, frame, first_line, last_line);
}

/// In a forked child.
EXPORT void leakline_count_afresh(void) {
  for (int slot = 0; slot < MOST_WATCHES; slot++) watch_frame(slot, NULL, NULL, 0, 0);
  for (Counter *counter = counters + 1; counter < counters + counters_used; counter++) {
    counter->count = counter->told = 0;
    counter->alarm = 1;
    counter->rank = RANK_WANTED;
  }
}
