// Python 3.8 to 3.11: switches our trace function on and off in a thread's state. PyEval_SetTrace would raise an audit
// event each time, and knows only the calling thread. A trace function of the program's own is always left in place.
#pragma once
#include "functions.h"

typedef int (*TraceFunction)(PyObject *, PyObject *frame, int event, PyObject *argument);
extern TraceFunction our_trace_function;

bool thread_tracing_connect(TraceFunction function);
void set_tracing(PyThread *thread, bool is_on);

/// As CPython brackets a call of a trace function.
void begin_untraced(PyThread *thread);
void end_untraced(PyThread *thread);

enum { THREAD_TRACING_DEPTH = 44 };

INLINE TraceFunction *trace_function_of(PyThread *thread) { return &FIELD(TraceFunction, thread, python.minor == 11 ? 72 : 64); }
INLINE bool is_traced_by_us(PyThread *thread) { return *trace_function_of(thread) == our_trace_function; }
INLINE bool has_own_trace_function(PyThread *thread) { return *trace_function_of(thread) && !is_traced_by_us(thread); }
INLINE bool is_in_trace_function(PyThread *thread) { return FIELD(int, thread, THREAD_TRACING_DEPTH); }

/// The interpreter's own frame, on any version.
INLINE PyFrame *frame_in_object(PyObject *object) { return python.minor < 11 ? (PyFrame *)object : FIELD(PyFrame *, object, 24); }

/// During a line event.
INLINE int traced_line(PyObject *frame) { return FIELD(int, frame, python.minor == 11 ? 40 : python.minor == 10 ? 100 : 108); }
