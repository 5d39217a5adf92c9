#include "numpy_buffers.h"

#include "shared_hooks.h"

/// PyDataMem_Handler.
typedef struct {
  char name[127];
  uint8_t version;
  void *context;
  void *(*malloc)(void *context, size_t size);
  void *(*calloc)(void *context, size_t count, size_t size);
  void *(*realloc)(void *context, void *block, size_t size);
  void (*free)(void *context, void *block, size_t size);
} NumpyHandler;

enum { API_FEATURE_VERSION = 211, API_DEFAULT_HANDLER = 306, FEATURES_OF_1_22 = 15 };

static NumpyHandler numpy, *hooked_handler;
static bool numpy_is_settled, numpy_check_is_pending;

static void *numpy_malloc(void *context, size_t size) {
  return TRACE_ALLOCATION(TOTAL_PYTHON, size, numpy.malloc(context, size));
}

static void *numpy_calloc(void *context, size_t count, size_t size) {
  return TRACE_ALLOCATION(TOTAL_PYTHON, count * size, numpy.calloc(context, count, size));
}

static void *numpy_realloc(void *context, void *old, size_t size) {
  return TRACE_REALLOCATION(TOTAL_PYTHON, old, size, numpy.realloc(context, old, size));
}

static void numpy_free(void *context, void *block, size_t size) { TRACE_RELEASE(block, numpy.free(context, block, size)); }

static void **numpy_api_in(const char *module_name) {
  PyObject *module = python.dict_item(python.modules(), module_name);
  PyObject *attributes = module ? python.module_dict(module) : NULL;
  PyObject *capsule = attributes ? python.dict_item(attributes, "_ARRAY_API") : NULL;
  void **api = capsule ? python.capsule_pointer(capsule, NULL) : NULL;
  python.clear_error();
  return api;
}

void numpy_hook_now(void) {
  if (numpy_is_settled || !recording || python.is_finalizing()) return;
  void **api = numpy_api_in("numpy._core._multiarray_umath");
  if (!api && !(api = numpy_api_in("numpy.core._multiarray_umath"))) return;
  if (((unsigned (*)(void))api[API_FEATURE_VERSION])() < FEATURES_OF_1_22) {
    numpy_is_settled = true;
    return;
  }
  PyObject *capsule = *(PyObject **)api[API_DEFAULT_HANDLER];
  NumpyHandler *handler = capsule ? python.capsule_pointer(capsule, "mem_handler") : NULL;
  if (!handler) return python.clear_error();
  numpy_is_settled = true;
  hooked_handler = handler;
  copy_bytes(&numpy, handler, sizeof numpy);
  // Changed in place: a handler set through NumPy's API holds in one context only, and the program could see it.
  __atomic_store_n(&handler->free, numpy_free, __ATOMIC_RELEASE);
  __atomic_store_n(&handler->realloc, numpy_realloc, __ATOMIC_RELEASE);
  __atomic_store_n(&handler->calloc, numpy_calloc, __ATOMIC_RELEASE);
  __atomic_store_n(&handler->malloc, numpy_malloc, __ATOMIC_RELEASE);
}

void numpy_unhook(void) {
  NumpyHandler *handler = hooked_handler;
  if (!handler || handler->malloc != numpy_malloc) return;
  __atomic_store_n(&handler->malloc, numpy.malloc, __ATOMIC_RELEASE);
  __atomic_store_n(&handler->calloc, numpy.calloc, __ATOMIC_RELEASE);
  __atomic_store_n(&handler->realloc, numpy.realloc, __ATOMIC_RELEASE);
  __atomic_store_n(&handler->free, numpy.free, __ATOMIC_RELEASE);
  numpy_is_settled = false;
}

static int run_pending_check(void *unused) {
  (void)unused;
  numpy_hook_now();
  numpy_check_is_pending = false;
  return 0;
}

void numpy_hook_soon(void) {
  if (numpy_is_settled || numpy_check_is_pending) return;
  numpy_check_is_pending = python.add_pending_call(run_pending_check, NULL) == 0;
}
