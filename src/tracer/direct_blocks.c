#include "direct_blocks.h"

enum { ARRAY_SIZE = ENTRIES_IN_STRETCH * sizeof(uint32_t), MOST_ARRAYS = (18 << 20) / ARRAY_SIZE };

Stretch stretches[1 << 14];
size_t smallest_direct_block = 17;
static Lock stretches_lock;
static size_t arrays_left = MOST_ARRAYS;

__attribute__((noinline)) bool direct_cover(uintptr_t address) {
  Stretch *stretch = stretch_for(address);
  bool may_be_free = __atomic_load_n(&arrays_left, __ATOMIC_RELAXED) && !__atomic_load_n(&stretch->end, __ATOMIC_RELAXED);
  if (!may_be_free || address % 16 || !lock_take(&stretches_lock)) return false;
  if (arrays_left && !stretch->end) {
    stretch->entries = system_map(ARRAY_SIZE, ARRAY_SIZE);
    __atomic_store_n(&arrays_left, stretch->entries ? arrays_left - 1 : 0, __ATOMIC_RELAXED);
    if (stretch->entries) __atomic_store_n(&stretch->end, address | (STRETCH - 1), __ATOMIC_RELEASE);
  }
  lock_release(&stretches_lock);
  return true;
}

void direct_reset(void) {
  for (Stretch *stretch = stretches; stretch < stretches + COUNT_OF(stretches); stretch++) {
    if (!stretch->end) continue;
    system_unmap(stretch->entries, ARRAY_SIZE, ARRAY_SIZE);
    *stretch = (Stretch){0};
  }
  stretches_lock.held = 0;
  arrays_left = MOST_ARRAYS;
}
