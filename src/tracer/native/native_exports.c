// What the helper calls for native stacks. native_sampler.py declares them. All but the first keep the GIL.
#include "call_paths.h"
#include "loader_gate.h"
#include "watches.h"

#include "../blocks/shared_blocks.h"

#define WHILE_RECORDING(statement)                                                                                     \
  if (recording && lock_take(&sampling_lock)) {                                                                        \
    statement;                                                                                                         \
    lock_release(&sampling_lock);                                                                                      \
  }

EXPORT int leakline_native_load_unwinder(void) { return unwinder_load(); }

EXPORT void leakline_native_assign(const WatchKey *keys) { WHILE_RECORDING(watches_assign(keys)) }

/// Only once the unwinder is ready.
EXPORT void leakline_native_grant(uint64_t wanted, int64_t nanoseconds) { WHILE_RECORDING(watches_grant(wanted, nanoseconds)) }

EXPORT void leakline_native_thin(size_t watch) { WHILE_RECORDING(watch_thin(watch)) }

EXPORT uint64_t leakline_native_review(void) {
  uint64_t changed = 0;
  WHILE_RECORDING(changed = watches_review())
  return changed;
}

EXPORT size_t leakline_native_survivors(size_t watch, int64_t *pairs) {
  size_t count = 0;
  WHILE_RECORDING(count = watch_survivors(watch, pairs))
  return count;
}

/// A path's number is good until the next grant.
EXPORT size_t leakline_native_calls(uint32_t path, int64_t *pairs) {
  size_t count = 0;
  WHILE_RECORDING(count = calls_of_path(path, pairs))
  return count;
}

EXPORT const SeenLibrary *leakline_native_library(uint32_t number) { return seen_library(number); }
