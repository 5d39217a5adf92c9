// The most that was ever live, and how it lay on the stacks.
//
// Every allocation and release moves a gauge, in batches. When that passes the mark by a step, the totals are brought
// up to date and become the new mark. Nothing is copied then: a stack notes its bytes at the mark when it next changes.
#pragma once
#include "../stacks/stacks.h"

enum { GAUGE_BATCH = 32 << 10 };

typedef struct {
  int64_t bytes;
  /// Microseconds since 1970: when it was set, and when a tenth of it had been freed, or 0.
  int64_t time, until;
  /// Counts the marks.
  uint32_t serial;
} HighWater;

/// It changes under `stacks_lock`.
extern HighWater high_water;
/// What Python's allocators have handed out that is not yet on the gauge. The GIL is the lock.
extern int64_t ungauged_with_gil;

/// It needs `stacks_lock`.
INLINE int64_t bytes_at_high_water(const Stack *stack) {
  return stack->high_water.serial == high_water.serial ? stack->high_water.bytes_at_mark : stack->high_water.bytes_seen;
}

// The caller of any function below must hold none of the tracer's locks but that of the mappings.

/// Empties a batch into the gauge.
void gauge_take(int64_t *batch);

INLINE void gauge_take_if_full(int64_t *batch) {
  if (UNLIKELY((uint64_t)(*batch + GAUGE_BATCH) > 2 * GAUGE_BATCH)) gauge_take(batch);
}

/// With or without the GIL, once the change has been made in the tables.
INLINE void gauge_add(int64_t bytes) {
#ifdef __linux__
  thread_flags.ungauged += bytes;
  gauge_take_if_full(&thread_flags.ungauged);
#else
  gauge_take(&bytes);
#endif
}

/// The most that the gauge has stood above its level at the last call, as for one cell of a notebook. It needs the GIL.
int64_t gauge_take_highest_rise(void);
/// Counts from zero, with no other thread in the tracer.
void high_water_start(void);
/// Sets the gauge right, and records a mark that has not been. It needs the GIL, and the young blocks to be filed.
void high_water_record(void);
/// The helper's memory moves the gauge too, so call this with the GIL when its work is done.
void high_water_after_helper(void);
/// The system has refused an allocation, so the program may be about to die.
void high_water_refused(size_t size, uint32_t stack);
