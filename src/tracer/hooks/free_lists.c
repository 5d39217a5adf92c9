#include "free_lists.h"

#include "python_hooks.h"

enum { TYPE_SIZE = 408 };

/// A destructor keeps an object for reuse only if it has the exact type, so a dying one is given a copy of its type.
typedef struct {
  PyObject *type;
  Destructor dealloc;
  uint64_t copy[TYPE_SIZE / sizeof(uint64_t)];
} Bypass;

struct FloatList {
  int length;
  PyObject *first;
};

static Bypass tuples, lists, dicts, floats;
static int spare_length;
int *float_list_length = &spare_length;

INLINE void dealloc_for_good(Bypass *bypass, PyObject *object) {
  if (type_of(object) == bypass->type) FIELD(void *, object, OBJECT_TYPE) = bypass->copy;
  bypass->dealloc(object);
}

static void tuple_dealloc(PyObject *object) { dealloc_for_good(&tuples, object); }
static void list_dealloc(PyObject *object) { dealloc_for_good(&lists, object); }
static void dict_dealloc(PyObject *object) { dealloc_for_good(&dicts, object); }
static void float_dealloc(PyObject *object) { dealloc_for_good(&floats, object); }

static void bypass_free_list(Bypass *bypass, PyObject *type, Destructor dealloc) {
  bypass->type = type;
  bypass->dealloc = FIELD(Destructor, type, TYPE_DEALLOC);
  // The copy keeps the original destructor, which Python's guard against deep nesting looks for.
  copy_bytes(bypass->copy, type, TYPE_SIZE);
  FIELD(Destructor, type, TYPE_DEALLOC) = dealloc;
}

// From 3.11 arithmetic frees floats without asking their type. The list's place in the interpreter's state
// depends on the platform, so it is found by watching a float enter and leave it.
static void find_float_list(void) {
  size_t search_limit = python.minor == 11 ? 16 << 10 : 320 << 10;
  PyObject *marker = python.new_float(0.5);
  if (!marker) return python.clear_error();
  python.release(marker);
  for (size_t offset = 0; offset < search_limit; offset += sizeof(void *)) {
    volatile struct FloatList *list = &FIELD(struct FloatList, python.interpreter, offset);
    if (list->first != marker) continue;
    int length = list->length;
    PyObject *again = python.new_float(0.5);
    bool has_left = again == marker && list->length == length - 1;
    python.release(again);
    if (!has_left) continue;
    float_list_length = (int *)&list->length;
    return;
  }
}

void free_lists_install(void) {
  // In every version: `tuple(iterator)` takes from one size's list and gives back to another's, and each of those
  // holds 2,000, so dead tuples would pile up on that line like a leak.
  bypass_free_list(&tuples, python.tuple_type, tuple_dealloc);
  if (follows_reuse(python.minor)) return free_lists_reclaim_tracer();
  bypass_free_list(&lists, python.list_type, list_dealloc);
  bypass_free_list(&dicts, python.dict_type, dict_dealloc);
  if (python.minor >= 11) find_float_list();
  else bypass_free_list(&floats, python.float_type, float_dealloc);
}

void free_lists_reclaim_tracer(void) {
  void *data;
  if (follows_reuse(python.minor) && !python.get_reference_tracer(&data)) python.set_reference_tracer(blame_reused_object, NULL);
}

void free_lists_uninstall(void) {
  void *data;
  if (follows_reuse(python.minor) && python.get_reference_tracer(&data) == blame_reused_object)
    python.set_reference_tracer(NULL, NULL);
  Bypass *bypasses[] = {&tuples, &lists, &dicts, &floats};
  for (size_t i = 0; i < COUNT_OF(bypasses); i++) {
    if (bypasses[i]->type) FIELD(Destructor, bypasses[i]->type, TYPE_DEALLOC) = bypasses[i]->dealloc;
  }
  if (float_list_length == &spare_length) return;
  // Left at the length that closed it, the list would stay out of use. Its floats are linked by their type fields.
  struct FloatList *list = (struct FloatList *)float_list_length;
  list->length = 0;
  for (PyObject *spare = list->first; spare; spare = type_of(spare)) list->length++;
  float_list_length = &spare_length;
}
