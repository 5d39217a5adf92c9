// The functions that the helper calls through ctypes, always with the GIL. tracer_library.py declares them.
#include "hooks/free_lists.h"
#include "blocks/mappings.h"
#include "hooks/muting.h"
#include "hooks/numpy_buffers.h"
#include "blocks/python_blocks.h"
#include "hooks/python_hooks.h"
#include "native/sampling.h"
#include "peak/high_water.h"
#include "peak/record_text.h"
#include "report.h"
#include "hooks/shared_hooks.h"
#include "hooks/tracemalloc_cover.h"
#include "blocks/thread_slots.h"
#ifdef __linux__
#include "hooks/linux/native_hooks.h"
#endif

static Buffer *const report_buffers[] = {&report.names, &report.sites, &report.stacks, &report.deltas, &report.blocks};

/// False if there is no memory for the empty ones.
static bool reset_tables(void) {
  python_hooks_recheck_thread();
  python_blocks_reset();
  shared_reset();
  mappings_reset();
  sampling_reset();
  set_destination(NULL);
  high_water_start();
  for (size_t i = 0; i < COUNT_OF(report_buffers); i++) report_buffers[i]->used = 0;
  bool has_stacks = stacks_reset();
  return walks_reset() && has_stacks;
}

// A child counts from zero, so it drops the tables. That also disposes of locks held by threads that it does not have.
static void start_afresh(void) {
  bool was_recording = recording;
  recording = false;
  visits_reset();
  slots_reset();
  unmute_all_but(python.own_thread());
  recording = reset_tables() && was_recording;
}

/// Once in a process. It changes nothing in the interpreter, so the helper can still fall back if it fails.
EXPORT bool leakline_prepare(FindSymbol find, void *python_library, void *system_library, int minor,
                             const Folders *known_folders) {
  if (python.interpreter) return false;
  if (!interpreter_connect(find, python_library, minor)) return false;
  folders = *known_folders;
  return system_start(find, system_library, start_afresh) && walks_reset() && stacks_reset();
}

/// Before the first start, in a program that is running already and will outlast the recording.
EXPORT void leakline_prepare_late(void) {
  visits_are_counted = true;
#ifdef __linux__
  native_hooks_prepare_late();
#endif
}

EXPORT void leakline_start(const char *const *own_packages) {
  walks_are_closed = false;
  folders.own_packages = own_packages;
  high_water_start();
  free_lists_install();
  python_hooks_install();
#ifdef __linux__
  native_hooks_start();
#endif
  __atomic_store_n(&recording, true, __ATOMIC_RELEASE);
  numpy_hook_now();
}

EXPORT void leakline_record_to(const Destination *destination) { set_destination(destination); }

EXPORT void leakline_stop(void) {
  if (__atomic_exchange_n(&recording, false, __ATOMIC_SEQ_CST)) {
    file_young_blocks();
    high_water_record();
  }
  python_hooks_recheck_thread();
  python_hooks_withdraw();
  free_lists_uninstall();
  walks_close();
}

/// After `leakline_prepare_late` and a stop. Gives the tables back, ready for a new start. False while a thread is still
/// in a hook, where it may be waiting for the GIL.
EXPORT bool leakline_release(void) {
  numpy_unhook();
#ifdef __linux__
  native_hooks_withdraw();
#endif
  if (has_visitors()) return false;
  slots_empty();
  system_unmap(gil_walk.steps, gil_walk.size, gil_walk.size);
  for (size_t i = 0; i < COUNT_OF(report_buffers); i++) {
    Buffer *buffer = report_buffers[i];
    system_unmap(buffer->data, buffer->size, buffer->size);
    *buffer = (Buffer){0};
  }
  table_memory.ran_out = false;
  return reset_tables();
}

EXPORT void leakline_before_exit(void) { walks_close(); }

EXPORT void leakline_mute(void) {
  if (recording) cover_tracemalloc();
  mute_thread(python.thread_with_gil());
  python_hooks_recheck_thread();
}

EXPORT void leakline_unmute(void) {
  unmute_thread(python.thread_with_gil());
  high_water_after_helper();
}

EXPORT int64_t leakline_take_highest_rise(void) { return gauge_take_highest_rise(); }
EXPORT Report *leakline_report(void) { return &report; }
EXPORT void leakline_clear(Buffer *buffer) { report_clear(buffer); }
EXPORT TableMemory *leakline_table_memory(void) { return &table_memory; }

EXPORT void leakline_report_changes(void) {
  if (!recording) return;
  free_lists_reclaim_tracer();
  python_hooks_free_spares();
  numpy_hook_now();
  report_changes();
  high_water_record();
}

EXPORT void leakline_report_blocks(const int64_t *ids, size_t count, size_t limit) {
  if (recording) report_blocks(ids, count, limit);
}

EXPORT int64_t leakline_stack_at(uintptr_t address) {
  return recording ? report_id(stack_of_block(address), false) : NOT_REPORTED;
}

/// Replaces each word, which need be no address, with its block's stack.
EXPORT void leakline_stacks_at(int64_t *words, size_t count) {
  for (size_t i = 0; i < count; i++) words[i] = leakline_stack_at(words[i]);
}

EXPORT int64_t leakline_stack_of(PyObject *object) { return leakline_stack_at(block_of(object)); }

/// Replaces each object's address with its stack.
EXPORT void leakline_stacks_of(int64_t *words, size_t count) {
  for (size_t i = 0; i < count; i++) words[i] = leakline_stack_of((PyObject *)words[i]);
}

EXPORT int64_t leakline_disown(uintptr_t address) {
  // A buffer may start some way into its block, to be aligned.
  enum { BLOCK_ALIGNMENT = 8, LONGEST_PADDING = 256 };
  uint32_t stack = 0;
  for (uintptr_t padding = address % BLOCK_ALIGNMENT; !stack && padding <= LONGEST_PADDING; padding += BLOCK_ALIGNMENT)
    stack = shared_disown(address - padding, address);
  if (!stack && lock_take(&mappings_lock)) {
    stack = mappings_disown(address);
    lock_release(&mappings_lock);
  }
  return report_id(stack, true);
}
