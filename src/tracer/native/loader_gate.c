#include "loader_gate.h"

void *dlopen(const char *name, int flags);

Lock sampling_lock;
static int inside_gate;
static uintptr_t closing_thread;
static bool is_loading;

static bool has_closed_gate(void) { return __atomic_load_n(&closing_thread, __ATOMIC_RELAXED) == this_thread(); }

void loader_gate_enter(void) {
  enum { NAPS_FOR_A_LOAD = 2000 };
  if (has_closed_gate()) return;
  __atomic_fetch_add(&inside_gate, 1, __ATOMIC_SEQ_CST);
  if (__atomic_load_n(&sampling_lock.held, __ATOMIC_SEQ_CST) && lock_take(&sampling_lock)) lock_release(&sampling_lock);
  // Not for ever: our dlopen may be waiting for this thread's own, if the caller is a library's constructor.
  for (int naps = 0; __atomic_load_n(&is_loading, __ATOMIC_SEQ_CST) && naps < NAPS_FOR_A_LOAD; naps++) system_nap();
}

void loader_gate_leave(void) {
  if (!has_closed_gate()) __atomic_fetch_sub(&inside_gate, 1, __ATOMIC_RELEASE);
}

bool loader_gate_close(void) {
  enter_allocator();
  if (__atomic_exchange_n(&sampling_lock.held, 1, __ATOMIC_SEQ_CST)) return leave_allocator(), false;
  if (__atomic_load_n(&inside_gate, __ATOMIC_SEQ_CST)) return lock_release(&sampling_lock), false;
  __atomic_store_n(&closing_thread, this_thread(), __ATOMIC_RELAXED);
  return true;
}

void loader_gate_open(void) {
  __atomic_store_n(&closing_thread, 0, __ATOMIC_RELAXED);
  lock_release(&sampling_lock);
}

void *loader_gate_load(const char *name, bool *is_busy) {
  enum { BIND_NOW = 2 };
  __atomic_store_n(&is_loading, true, __ATOMIC_SEQ_CST);
  *is_busy = __atomic_load_n(&inside_gate, __ATOMIC_SEQ_CST) != 0;
  void *library = *is_busy ? NULL : dlopen(name, BIND_NOW);
  __atomic_store_n(&is_loading, false, __ATOMIC_SEQ_CST);
  return library;
}
