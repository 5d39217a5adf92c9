#include "monitoring.h"

typedef PyObject *(*Vectorcall)(PyObject *, PyObject *const *, size_t, PyObject *);

static PyObject *disable_place;
static long (*int_value)(PyObject *);

/// None and DISABLE are immortal.
INLINE PyObject *answer_for(EventResult result) {
  return result == EVENT_SEEN ? counter_api.none : result == EVENT_NEEDLESS ? disable_place : NULL;
}

/// A program can get hold of a callback through `register_callback`, and call it with anything.
INLINE Function *function_in(PyObject *const *arguments, size_t count, size_t needed) {
  bool is_event = (count << 1 >> 1) >= needed && type_of(arguments[0]) == python.code_type;
  return is_event ? function_of(arguments[0]) : NULL;
}

static PyFrame *monitored_frame(void) { return innermost_frame(python.minor, python.thread_with_gil()); }

#define CALLBACK(name)                                                                                                 \
  static PyObject *name(__attribute__((unused)) PyObject *self, PyObject *const *arguments, size_t count,              \
                        __attribute__((unused)) PyObject *keywords)

CALLBACK(monitor_start) {
  Function *function = function_in(arguments, count, 2);
  if (!function) return disable_place;
  return answer_for(count_call(function, arguments[0], caller_of(python.minor, monitored_frame()), true));
}

CALLBACK(monitor_jump) {
  Function *function = function_in(arguments, count, 3);
  if (!function) return disable_place;
  long target = int_value(arguments[2]);
  if (target < 0 || target > int_value(arguments[1])) return disable_place;
  return answer_for(count_jump(function, arguments[0], target));
}

CALLBACK(monitor_line) {
  Function *function = function_in(arguments, count, 2);
  if (!function) return disable_place;
  return answer_for(check_line(function, arguments[0], monitored_frame(), int_value(arguments[1])));
}

CALLBACK(monitor_return) {
  Function *function = function_in(arguments, count, 2);
  return function ? answer_for(check_end(function, arguments[0], monitored_frame(), false)) : disable_place;
}

/// This event cannot be switched off for one place.
CALLBACK(monitor_unwind) {
  Function *function = function_in(arguments, count, 2);
  bool has_raised = function && check_end(function, arguments[0], monitored_frame(), true) == EVENT_RAISED;
  return has_raised ? NULL : counter_api.none;
}

#undef CALLBACK

PyObject *monitoring_callback(MonitoredEvent event, PyObject *disable) {
  enum { FASTCALL_WITH_KEYWORDS = 0x82, FUNCTION_VECTORCALL = 48 };
  static struct {
    const char *name;
    Vectorcall function;
    int flags;
    const char *documentation;
  } methods[] = {
      [ON_START] = {"leakline_start", monitor_start, FASTCALL_WITH_KEYWORDS, NULL},
      [ON_JUMP] = {"leakline_jump", monitor_jump, FASTCALL_WITH_KEYWORDS, NULL},
      [ON_LINE] = {"leakline_line", monitor_line, FASTCALL_WITH_KEYWORDS, NULL},
      [ON_RETURN] = {"leakline_return", monitor_return, FASTCALL_WITH_KEYWORDS, NULL},
      [ON_UNWIND] = {"leakline_unwind", monitor_unwind, FASTCALL_WITH_KEYWORDS, NULL},
  };
  PyObject *(*new_function)(void *, PyObject *, PyObject *) = counter_api.find(counter_api.library, "PyCFunction_NewEx");
  int_value = counter_api.find(counter_api.library, "PyLong_AsLong");
  disable_place = disable;
  PyObject *callback = new_function(&methods[event], NULL, NULL);
  // The usual way into a built-in function checks the depth of recursion, and would raise into a program at its limit.
  if (callback) FIELD(Vectorcall, callback, FUNCTION_VECTORCALL) = methods[event].function;
  return callback;
}
