#include "thread_tracing.h"

TraceFunction our_trace_function;

/// Before 3.10: how many threads have a trace function. While it is zero, no line is reported.
static int *tracing_threads;

/// Its place depends on the platform, so it is the number that follows PyEval_SetTrace up and down.
static int *find_tracing_threads(void) {
  enum { MOST_INTS = 192 };
  void (*set_trace)(TraceFunction, PyObject *) = counter_api.find(counter_api.library, "PyEval_SetTrace");
  int *state = python.minor == 8 ? counter_api.find(counter_api.library, "_PyRuntime") : python.interpreter;
  if (!set_trace || !state || *trace_function_of(python.thread_with_gil())) return NULL;
  int raised[MOST_INTS];
  set_trace(our_trace_function, NULL);
  copy_bytes(raised, state, sizeof raised);
  set_trace(NULL, NULL);
  for (size_t at = 0; at < MOST_INTS; at++) {
    if (raised[at] > 0 && raised[at] - 1 == state[at]) return &state[at];
  }
  return NULL;
}

bool thread_tracing_connect(TraceFunction function) {
  our_trace_function = function;
  return python.minor >= 10 || (tracing_threads = find_tracing_threads());
}

static void update_use_of_tracing(PyThread *thread) {
  // The profile function lies just before the trace function.
  TraceFunction *function = trace_function_of(thread);
  bool is_used = !is_in_trace_function(thread) && (function[0] || function[-1]);
  if (python.minor == 11) *FIELD(uint8_t *, thread, 56) = is_used ? 255 : 0;
  else if (python.minor == 10) *FIELD(int *, thread, 48) = is_used;
  else FIELD(int, thread, 48) = is_used;
}

void set_tracing(PyThread *thread, bool is_on) {
  if (has_own_trace_function(thread) || is_traced_by_us(thread) == is_on) return;
  *trace_function_of(thread) = is_on ? our_trace_function : NULL;
  if (tracing_threads) *tracing_threads += is_on ? 1 : -1;
  update_use_of_tracing(thread);
}

void begin_untraced(PyThread *thread) {
  FIELD(int, thread, THREAD_TRACING_DEPTH)++;
  update_use_of_tracing(thread);
}

void end_untraced(PyThread *thread) {
  FIELD(int, thread, THREAD_TRACING_DEPTH)--;
  update_use_of_tracing(thread);
}
