#include "mappings.h"

#include "../native/sampling.h"
#include "../peak/high_water.h"
#include "../stacks/walk.h"

/// Only reserved when `stack` is 0.
typedef struct {
  uintptr_t start, end;
  uint32_t stack;
  uint8_t total;
  bool is_sampled;
} Mapping;

Lock mappings_lock;
/// Highest address first. Linux hands addresses out downwards, so most changes are at the end.
static Mapping *mappings;
static size_t mappings_size, mapping_count;

/// The index of the highest mapping that starts below an address.
static size_t first_below(uintptr_t address) {
  size_t low = 0, high = mapping_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (mappings[middle].start < address) high = middle;
    else low = middle + 1;
  }
  return low;
}

static Mapping *mapping_around(uintptr_t address) {
  size_t index = first_below(address + 1);
  return index < mapping_count && address < mappings[index].end ? &mappings[index] : NULL;
}

static MappingState state_of(const Mapping *mapping) {
  return !mapping ? MAPPING_UNKNOWN : mapping->stack ? MAPPING_USABLE : MAPPING_RESERVED;
}

static void count_mapping(const Mapping *mapping, int64_t bytes, int blocks) {
  if (mapping->stack) count_shared(mapping->stack, mapping->total, bytes, blocks);
}

static bool open_gap(size_t index) {
  if (!system_grow((void **)&mappings, &mappings_size, (mapping_count + 1) * sizeof(Mapping))) return false;
  for (size_t i = mapping_count++; i > index; i--) mappings[i] = mappings[i - 1];
  return true;
}

/// Makes an address a boundary. With no room for that, the mapping around it will be dropped whole.
static void split_at(uintptr_t address) {
  size_t index = first_below(address);
  if (index == mapping_count || mappings[index].end <= address || !open_gap(index)) return;
  mappings[index].start = mappings[index + 1].end = address;
  count_mapping(&mappings[index], 0, 1);
}

static void remove_range(uintptr_t start, uintptr_t end) {
  split_at(start);
  split_at(end);
  size_t first = first_below(end), past = first;
  for (; past < mapping_count && mappings[past].end > start; past++) {
    int64_t size = mappings[past].end - mappings[past].start;
    count_mapping(&mappings[past], -size, -1);
    if (mappings[past].stack) gauge_add(-size);
  }
  if (past == first) return;
  while (past < mapping_count) mappings[first++] = mappings[past++];
  mapping_count = first;
}

void mappings_set(uintptr_t start, uintptr_t end, MappingState state) {
  if (start >= end) return;
  remove_range(start, end);
  size_t index = first_below(end);
  if (state == MAPPING_UNKNOWN || !open_gap(index)) return;
  uint32_t stack = state == MAPPING_USABLE ? charge_calling_thread(end - start) : 0;
  mappings[index] = (Mapping){start, end, stack, TOTAL_NATIVE, false};
  if (!stack) return;
  gauge_add(end - start);
  if (may_be_watched(stack, TOTAL_NATIVE)) watch_block(start, end - start, stack, TOTAL_NATIVE, BLOCK_MAPPED, 0);
}

void mappings_protect(uintptr_t start, uintptr_t end, MappingState state) {
  for (size_t index; start < end && (index = first_below(end)) < mapping_count && mappings[index].end > start;) {
    const Mapping *mapping = &mappings[index];
    uintptr_t from = mapping->start > start ? mapping->start : start, to = mapping->end < end ? mapping->end : end;
    if (state_of(mapping) != state) mappings_set(from, to, state);
    end = from;
  }
}

MappingState mappings_state_at(uintptr_t address) { return state_of(mapping_around(address)); }

uint32_t mappings_disown(uintptr_t address) {
  Mapping *mapping = mapping_around(address);
  if (!mapping) return 0;
  Mapping owned = *mapping;
  mapping->total = TOTAL_NONE;
  count_mapping(mapping, owned.end - owned.start, 1);
  count_mapping(&owned, -(int64_t)(owned.end - owned.start), -1);
  return mapping->stack;
}

void mappings_mark_sampled(uintptr_t address) { mapping_around(address)->is_sampled = true; }

uint32_t mappings_sampled_stack(uintptr_t address) {
  if (!lock_take(&mappings_lock)) return 0;
  const Mapping *mapping = mapping_around(address);
  uint32_t stack = mapping && mapping->is_sampled && mapping->total == TOTAL_NATIVE ? mapping->stack : 0;
  lock_release(&mappings_lock);
  return stack;
}

void mappings_reset(void) {
  if (!mappings_lock.held) system_unmap(mappings, mappings_size, mappings_size);
  mappings = NULL;
  mappings_size = mapping_count = mappings_lock.held = 0;
}
