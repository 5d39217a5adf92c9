#include "direct_blocks.h"

#include "thread_slots.h"

enum { ARRAY_SIZE = ENTRIES_IN_STRETCH * sizeof(uint32_t) };
/// All the arrays together may take this much, and this much more for each block that they hold.
enum { FREE_BYTES = 18 << 20, BYTES_A_BLOCK = 20 };
enum { REFUSALS_BETWEEN_COUNTS = 4096 };

Stretch stretches[1 << 16];
size_t smallest_direct_block = 17;
static Lock stretches_lock;
/// The places of the stretches that have an array.
static uint16_t covered[COUNT_OF(stretches)];
static size_t covered_count;
/// Threads may lose each other's changes to this, which does no harm.
static int refusals_left;

__attribute__((noinline)) bool direct_cover(uintptr_t address) {
  Stretch *stretch = stretch_for(address);
  if (__atomic_load_n(&stretch->end, __ATOMIC_RELAXED) || address % 16) return false;
  int refusals = __atomic_load_n(&refusals_left, __ATOMIC_RELAXED);
  if (refusals > 0) __atomic_store_n(&refusals_left, refusals - 1, __ATOMIC_RELAXED);
  if (refusals > 0 || !lock_take(&stretches_lock)) return false;
  if (!stretch->end) {
    bool is_affordable = (int64_t)covered_count * ARRAY_SIZE < FREE_BYTES + BYTES_A_BLOCK * slots_direct_blocks();
    if (is_affordable && (stretch->entries = system_map(ARRAY_SIZE, ARRAY_SIZE))) {
      covered[covered_count++] = stretch - stretches;
      __atomic_store_n(&stretch->end, address | (STRETCH - 1), __ATOMIC_RELEASE);
    } else {
      __atomic_store_n(&refusals_left, REFUSALS_BETWEEN_COUNTS, __ATOMIC_RELAXED);
    }
  }
  lock_release(&stretches_lock);
  return true;
}

void direct_reset(void) {
  while (covered_count) {
    Stretch *stretch = &stretches[covered[--covered_count]];
    system_unmap(stretch->entries, ARRAY_SIZE, ARRAY_SIZE);
    *stretch = (Stretch){0};
  }
  stretches_lock.held = 0;
  refusals_left = 0;
}
