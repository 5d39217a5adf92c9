#include "interpreter.h"

Python python;

// Before 3.12 it is a field of `_PyRuntime`, at an offset that depends on the platform. Other fields have the same
// value, so the right one is that which follows a swap.
static PyThread *const *find_gil_holder(FindSymbol find, void *library) {
  enum { MOST_WORDS = 256 };
  static PyThread *const nobody;
  PyThread *const *runtime = find(library, "_PyRuntime"), *thread = python.thread_with_gil();
  PyThread *(*swap)(PyThread *) = find(library, "PyThreadState_Swap");
  for (size_t i = 0; python.minor < 12 && runtime && swap && i < MOST_WORDS; i++) {
    if (runtime[i] != thread) continue;
    swap(NULL);
    bool follows = !runtime[i];
    swap(thread);
    if (follows) return &runtime[i];
  }
  return &nobody;
}

bool interpreter_connect(FindSymbol find, void *library, int minor) {
  if ((size_t)(minor - OLDEST_MINOR) >= COUNT_OF(layouts)) return false;
  python.minor = minor;
  python.layout = layout_of(minor);
  bool found = true;
#define FIND(field, name) found &= (python.field = find(library, name)) != NULL
  FIND(code_type, "PyCode_Type");
  FIND(tuple_type, "PyTuple_Type");
  FIND(list_type, "PyList_Type");
  FIND(dict_type, "PyDict_Type");
  FIND(float_type, "PyFloat_Type");
  FIND(thread_with_gil, minor >= 13 ? "PyThreadState_GetUnchecked" : "_PyThreadState_UncheckedGet");
  FIND(own_thread, "PyGILState_GetThisThreadState");
  FIND(is_finalizing, minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing");
  FIND(get_allocator, "PyMem_GetAllocator");
  FIND(set_allocator, "PyMem_SetAllocator");
  FIND(get_arena_allocator, "PyObject_GetArenaAllocator");
  FIND(set_arena_allocator, "PyObject_SetArenaAllocator");
  FIND(add_pending_call, "Py_AddPendingCall");
  FIND(new_float, "PyFloat_FromDouble");
  FIND(release, "Py_DecRef");
  FIND(modules, "PyImport_GetModuleDict");
  FIND(module_dict, "PyModule_GetDict");
  FIND(dict_item, "PyDict_GetItemString");
  FIND(capsule_pointer, "PyCapsule_GetPointer");
  FIND(clear_error, "PyErr_Clear");
  FIND(untrack, "PyTraceMalloc_Untrack");
  if (minor >= 13) {
    FIND(get_reference_tracer, "PyRefTracer_GetTracer");
    FIND(set_reference_tracer, "PyRefTracer_SetTracer");
  }
#undef FIND
  python.allocator_name = find(library, "_PyMem_GetCurrentAllocatorName");
  if (!found) return false;
  python.interpreter = FIELD(void *, python.thread_with_gil(), THREAD_INTERPRETER);
  python.gil_holder = find_gil_holder(find, library);
  return true;
}

bool uses_plain_pymalloc(void) {
  const char *name = python.allocator_name ? python.allocator_name() : NULL, *wanted = "pymalloc";
  while (name && *wanted && *name == *wanted) name++, wanted++;
  return name && *name == *wanted;
}

size_t encode_string(PyObject *string, char *out, size_t room) {
  enum { COMPACT = 1 << 5, ASCII = 1 << 6 };
  uint8_t state = FIELD(uint8_t, string, STRING_STATE), width = state >> 2 & 7;
  const void *data = !(state & COMPACT) ? FIELD(void *, string, python.layout->compact_header)
                     : state & ASCII    ? (char *)string + python.layout->ascii_header
                                        : (char *)string + python.layout->compact_header;
  size_t length = data ? FIELD(size_t, string, OBJECT_LENGTH) : 0, size = 0;
  for (size_t i = 0; i < length && size + 4 <= room; i++) {
    uint32_t point = width == 1 ? ((uint8_t *)data)[i] : width == 2 ? ((uint16_t *)data)[i] : ((uint32_t *)data)[i];
    if (point < 0x80) {
      // Zero separates the names in a report.
      out[size++] = point ? point : '?';
      continue;
    }
    int trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    out[size++] = (0xFF80 >> trailing) | point >> 6 * trailing;
    while (trailing--) out[size++] = 0x80 | (point >> 6 * trailing & 0x3F);
  }
  return size;
}
