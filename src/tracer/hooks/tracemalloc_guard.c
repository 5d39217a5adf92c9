// tracemalloc cannot run beside a subinterpreter. Before 3.12 it waits for a GIL that its own thread holds, and from
// then on it keeps another heap's strings and frees them into its own. So their allocations are led past it.
#include "../system/interpreter.h"

enum { GUARDED_RAW, GUARDED_MEM, GUARDED_OBJECT };

/// Its hooks for the raw domain, and those that the other two share. Their context is the allocator that they wrap.
static Allocator raw_tracemalloc, object_tracemalloc;

INLINE bool is_elsewhere(PyThread *thread) { return thread && !in_traced_interpreter(thread); }

/// Without the GIL, tracemalloc would take it with the thread's own state, which from 3.12 may be a subinterpreter's.
INLINE Allocator allocator_for(const Allocator *hooks, void *context) {
  PyThread *thread = python.thread_with_gil();
  if (is_elsewhere(thread ?: python.own_thread())) return *(Allocator *)context;
  return (Allocator){context, hooks->malloc, hooks->calloc, hooks->realloc, hooks->free};
}

#define GUARDS(name)                                                                                                   \
  static void *name##_guarded_malloc(void *context, size_t size) {                                                     \
    Allocator next = allocator_for(&name##_tracemalloc, context);                                                      \
    return next.malloc(next.context, size);                                                                            \
  }                                                                                                                    \
  static void *name##_guarded_calloc(void *context, size_t count, size_t size) {                                       \
    Allocator next = allocator_for(&name##_tracemalloc, context);                                                      \
    return next.calloc(next.context, count, size);                                                                     \
  }                                                                                                                    \
  static void *name##_guarded_realloc(void *context, void *block, size_t size) {                                       \
    Allocator next = allocator_for(&name##_tracemalloc, context);                                                      \
    return next.realloc(next.context, block, size);                                                                    \
  }
GUARDS(raw)
GUARDS(object)
#undef GUARDS

/// Once, just after tracemalloc has started. Freeing needs no guard, and stopping tracemalloc removes these with its own.
EXPORT void leakline_guard_tracemalloc(void) {
  Allocator memory;
  python.get_allocator(GUARDED_RAW, &raw_tracemalloc);
  python.get_allocator(GUARDED_MEM, &memory);
  python.get_allocator(GUARDED_OBJECT, &object_tracemalloc);
  Allocator raw = {raw_tracemalloc.context, raw_guarded_malloc, raw_guarded_calloc, raw_guarded_realloc, raw_tracemalloc.free};
  Allocator object = {object_tracemalloc.context, object_guarded_malloc, object_guarded_calloc, object_guarded_realloc,
                      object_tracemalloc.free};
  python.set_allocator(GUARDED_RAW, &raw);
  python.set_allocator(GUARDED_OBJECT, &object);
  object.context = memory.context;
  python.set_allocator(GUARDED_MEM, &object);
}
