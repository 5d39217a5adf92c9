// An extension that leaks in known functions, beside others that only make temporaries of the same size.
#include <Python.h>
#include <pthread.h>
#include <sys/mman.h>

#define APART __attribute__((noipa))

static void *volatile seen;

namespace ledger {
struct Entry {
  char text[200];
};

APART void scratch_entry() {
  seen = new Entry;
  delete static_cast<Entry *>(seen);
}

template <typename Item> struct Book {
  APART void open_entry() { seen = new Item; }
};

APART void post(long temporaries) {
  for (long i = 0; i < temporaries / 2; i++) scratch_entry();
  Book<Entry>().open_entry();
  for (long i = 0; i < temporaries / 2; i++) scratch_entry();
}
}

extern "C" {
APART static void scratch_number() { Py_DECREF(PyFloat_FromDouble(0.5)); }
APART static void lose_number() { seen = PyFloat_FromDouble(0.5); }
APART static void lose_pages() { seen = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
APART static void lose_on_thread() { seen = malloc(3000); }
APART static void *serve(void *) { return lose_on_thread(), nullptr; }
APART static void fail_rarely(bool fails) {
  void *block = seen = malloc(300);
  if (!fails) free(block);
}

// These are for ctypes.
APART void lose_block() { seen = malloc(500); }
APART static void descend(int depth, size_t size) {
  if (depth) descend(depth - 1, size);
  else free(seen = malloc(size));
  seen = nullptr;
}
APART void lose_block_far_down() {
  lose_block();
  for (int i = 0; i < 100; i++) descend(40 + i % 20, 16 << i / 20);
}
APART void throw_and_catch() {
  try {
    throw 1;
  } catch (int) {
  }
}
#ifdef LEAKS_WHEN_LOADED
__attribute__((constructor)) APART static void lose_while_loading() { seen = malloc(700); }
#endif
}

static PyObject *post(PyObject *, PyObject *temporaries) {
  ledger::post(PyLong_AsLong(temporaries));
  Py_RETURN_NONE;
}

static PyObject *count(PyObject *, PyObject *temporaries) {
  for (long i = PyLong_AsLong(temporaries); i > 0; i--) scratch_number();
  lose_number();
  scratch_number();
  Py_RETURN_NONE;
}

static PyObject *map(PyObject *, PyObject *) {
  lose_pages();
  Py_RETURN_NONE;
}

static PyObject *delegate(PyObject *, PyObject *) {
  pthread_t thread;
  if (pthread_create(&thread, nullptr, serve, nullptr) == 0) pthread_join(thread, nullptr);
  Py_RETURN_NONE;
}

static PyObject *attempt(PyObject *, PyObject *times) {
  for (long i = PyLong_AsLong(times); i > 0; i--) fail_rarely(i == 7);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"post", post, METH_O},  {"count", count, METH_O},         {"attempt", attempt, METH_O},
                                {"map", map, METH_NOARGS}, {"delegate", delegate, METH_NOARGS}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "leaky", nullptr, 0, methods};
PyMODINIT_FUNC PyInit_leaky() { return PyModule_Create(&module); }
