#include "high_water.h"

#include "../blocks/python_blocks.h"
#include "../blocks/thread_slots.h"
#include "../hooks/muting.h"
#include "peak_records.h"

/// The mark lags the truth by at most a step. While it rises, a record lags it by at most a stride.
enum { SMALLEST_STEP = 384 << 10, STEPS_IN_MARK = 256, SMALLEST_STRIDE = 4 << 20, STRIDES_IN_MARK = 50 };
/// A program may try sizes until one fits.
enum { REFUSALS_BETWEEN_SNAPSHOTS = 8 };

HighWater high_water;
int64_t ungauged_with_gil;

static struct {
  int64_t level;
  /// The levels that call for a look.
  int64_t ceiling, floor;
  /// The level when `gauge_take_highest_rise` was last called, and the highest since.
  int64_t base, crest;
  bool has_passed_ceiling;
} gauge __attribute__((aligned(64))) = {.ceiling = INT64_MAX, .crest = INT64_MAX, .floor = INT64_MIN};

/// These change under `stacks_lock`.
static int64_t all_bytes_seen;
static HighWater recorded_mark;
static int refusals_recorded;

#define GAUGE(field) __atomic_load_n(&gauge.field, __ATOMIC_RELAXED)
#define SET_GAUGE(field, value) __atomic_store_n(&gauge.field, value, __ATOMIC_RELAXED)

static int64_t share_or_least(int64_t bytes, int parts, int64_t least) { return bytes / parts > least ? bytes / parts : least; }

static void see_stack(uint32_t number) {
  if (number == STACK_OF_HELPER) return;
  Stack *stack = stack_at(number);
  int64_t bytes = __atomic_load_n(&stack->other_bytes, __ATOMIC_RELAXED);
  for (Total total = 0; total < TOTAL_KINDS; total++) bytes += __atomic_load_n(&stack->bytes[total], __ATOMIC_SEQ_CST);
  all_bytes_seen += bytes - stack->high_water.bytes_seen;
  stack->high_water.bytes_at_mark = bytes_at_high_water(stack);
  stack->high_water.serial = high_water.serial;
  stack->high_water.bytes_seen = bytes;
}

static void raise_mark_if_higher(bool has_gil) {
  slots_count_tallies();
  visit_changed_stacks(CHANGED_FOR_HIGH_WATER, see_stack);
  // Without the GIL, Python's young blocks are on the gauge but not in the totals, so the gauge is left as it is.
  if (has_gil) {
    ungauged_with_gil = 0;
    SET_GAUGE(level, all_bytes_seen);
  }
  int64_t level = GAUGE(level);
  if (all_bytes_seen > high_water.bytes) {
    high_water = (HighWater){.bytes = all_bytes_seen, .time = system_time(), .serial = high_water.serial + 1};
    SET_GAUGE(floor, level - share_or_least(level, 10, SMALLEST_STRIDE));
  }
  int64_t step = share_or_least(high_water.bytes, STEPS_IN_MARK, SMALLEST_STEP);
  SET_GAUGE(ceiling, (level > high_water.bytes ? level : high_water.bytes) + step);
}

static void record_mark(void) {
  if (high_water.serial != recorded_mark.serial || high_water.until != recorded_mark.until) write_peak_record();
  recorded_mark = high_water;
}

static bool calling_thread_has_gil(void) {
  PyThread *thread = python.thread_with_gil();
  return thread && in_traced_interpreter(thread) && (python.minor >= 12 || thread == python.own_thread());
}

static bool calling_thread_is_muted(void) {
  PyThread *thread = python.own_thread();
  return thread && is_muted(thread);
}

/// On success the caller holds `stacks_lock`.
static bool look_at_totals(void) {
  if (!__atomic_load_n(&recording, __ATOMIC_ACQUIRE) || python.is_finalizing()) return false;
  bool has_gil = calling_thread_has_gil();
  has_gil ? file_young_blocks() : shared_file_young();
  if (!lock_take(&stacks_lock)) return false;
  raise_mark_if_higher(has_gil);
  return true;
}

COLD static void pass_ceiling(void) {
  if (!look_at_totals()) return;
  SET_GAUGE(has_passed_ceiling, true);
  // Now, since the pages of a large block may be the program's end as soon as it touches them.
  if (high_water.bytes - recorded_mark.bytes >= share_or_least(high_water.bytes, STRIDES_IN_MARK, SMALLEST_STRIDE)) record_mark();
  lock_release(&stacks_lock);
}

COLD static void pass_floor(void) {
  if (!lock_take(&stacks_lock)) return;
  if (GAUGE(level) < GAUGE(floor)) {
    SET_GAUGE(floor, INT64_MIN);
    high_water.until = system_time();
    record_mark();
  }
  lock_release(&stacks_lock);
}

__attribute__((noinline)) void gauge_take(int64_t *batch) {
  int64_t level = __atomic_add_fetch(&gauge.level, *batch, __ATOMIC_RELAXED);
  *batch = 0;
  if (UNLIKELY(level > GAUGE(crest)) && !calling_thread_is_muted()) SET_GAUGE(crest, level);
  if (UNLIKELY(level > GAUGE(ceiling))) pass_ceiling();
  else if (UNLIKELY(level < GAUGE(floor))) pass_floor();
}

int64_t gauge_take_highest_rise(void) {
  int64_t rise = GAUGE(crest) == INT64_MAX ? 0 : GAUGE(crest) - GAUGE(base), level = GAUGE(level);
  SET_GAUGE(base, level);
  SET_GAUGE(crest, level);
  return rise > 0 ? rise : 0;
}

void high_water_start(void) {
  high_water = recorded_mark = (HighWater){0};
  ungauged_with_gil = all_bytes_seen = refusals_recorded = 0;
  gauge = (__typeof__(gauge)){.ceiling = SMALLEST_STEP, .crest = INT64_MAX, .floor = INT64_MIN};
}

void high_water_record(void) {
  if (!lock_take(&stacks_lock)) return;
  raise_mark_if_higher(true);
  // A slow leak sets a new mark at every snapshot.
  if (!recording || high_water.bytes - recorded_mark.bytes >= share_or_least(high_water.bytes, STEPS_IN_MARK, SMALLEST_STEP)) record_mark();
  refusals_recorded = 0;
  lock_release(&stacks_lock);
}

void high_water_after_helper(void) {
  if (!GAUGE(has_passed_ceiling) || !look_at_totals()) return;
  SET_GAUGE(has_passed_ceiling, false);
  lock_release(&stacks_lock);
}

COLD void high_water_refused(size_t size, uint32_t stack) {
  if (stack == STACK_OF_HELPER || !look_at_totals()) return;
  if (refusals_recorded < REFUSALS_BETWEEN_SNAPSHOTS) {
    refusals_recorded++;
    record_mark();
    write_refusal_record(size, stack);
  }
  lock_release(&stacks_lock);
}
