#include "peak_records.h"

#include "high_water.h"
#include "record_text.h"

/// As parts of the mark: the stacks that are listed first, that are listed whole, and that are listed at all.
enum { LARGE_PART = 32, WHOLE_PART = 512, SMALLEST_PART = 4096 };
enum { MOST_FILES = 1024, ROOM_FOR_CALLS = 192 << 10 };

// Static, since these records are written when memory is short. Most of it is never touched.
static char record_characters[320 << 10], file_characters[64 << 10];

/// While it is being made, a stack's `scratch` is its place among the calls, from 1.
static struct {
  Text record, files;
  uint32_t call_count, file_count;
  uint32_t file_names[MOST_FILES];
} listing;

#define FOR_EACH_REAL_STACK(stack, number)                                                                             \
  for (uint32_t number = FIRST_REAL_STACK; number <= stacks.highest; number++)                                         \
    for (Stack *stack = stack_at(number); stack && stack->record.in_use; stack = NULL)

static bool listing_begin(const char *type, int64_t time, uint64_t bytes) {
  listing.record = TEXT_IN(record_characters);
  listing.files = TEXT_IN(file_characters);
  listing.call_count = listing.file_count = 0;
  if (!record_begin(&listing.record, type, time)) return false;
  FOR_EACH_REAL_STACK(stack, number) {
    stack->record.scratch = site_record(site_of_stack(stack))->scratch = 0;
    stack->high_water.bytes_listed = 0;
  }
  text_add(&listing.record, ",\"bytes\":");
  text_add_number(&listing.record, bytes);
  text_add(&listing.record, ",\"calls\":[");
  return true;
}

static uint32_t list_file(uint32_t site) {
  uint32_t name = site_record(site)->key.a, place = 0;
  while (place < listing.file_count && listing.file_names[place] != name) place++;
  if (place < listing.file_count) return place;
  listing.file_names[listing.file_count++] = name;
  text_add(&listing.files, place ? ",[" : "[");
  text_add_string(&listing.files, site_name(name));
  text_add(&listing.files, site_origin(site) == ORIGIN_USER ? ",true]" : ",false]");
  return place;
}

static bool listing_has_room(void) {
  return listing.record.used < ROOM_FOR_CALLS && listing.files.used < listing.files.size / 2 && listing.file_count < MOST_FILES;
}

/// With those of its callers that are not yet listed, as far as there is room.
static void list_stack(uint32_t number) {
  Text *text = &listing.record;
  while (number >= FIRST_REAL_STACK && !stack_at(number)->record.scratch && listing_has_room()) {
    Stack *stack = stack_at(number);
    const Record *site = site_record(site_of_stack(stack));
    text_add(text, listing.call_count ? ",[" : "[");
    stack->record.scratch = ++listing.call_count;
    number = parent_of(stack);
    text_add_number(text, number < FIRST_REAL_STACK ? 0 : stack_at(number)->record.scratch ?: listing.call_count + 1);
    text_add(text, ",");
    text_add_number(text, list_file(site_of_stack(stack)));
    text_add(text, ",");
    text_add_number(text, (int32_t)site->key.c > 0 ? site->key.c : 0);
    text_add(text, ",");
    text_add_string(text, site_name(site->key.b));
    text_add(text, ",");
    text_add_number(text, stack->high_water.bytes_listed);
    text_add(text, "]");
  }
}

static void listing_send(void) {
  Text *text = &listing.record;
  text_add(text, ",\"files\":[");
  listing.files.data[listing.files.used] = 0;
  text_add(text, listing.files.data);
  text_add(text, "],\"folder\":");
  text_add(text, current_destination()->folder);
  record_send(text);
}

/// A small stack's bytes go to the user's deepest call in it. If that is small too, one stack stands for its whole line.
static void gather_small_stacks(int64_t smallest_whole) {
  FOR_EACH_REAL_STACK(stack, number) {
    int64_t bytes = bytes_at_high_water(stack);
    uint32_t listed = bytes >= smallest_whole ? number : stack->high_water.user_stack;
    if (bytes > 0 && listed) stack_at(listed)->high_water.bytes_listed += bytes;
  }
  FOR_EACH_REAL_STACK(stack, number) {
    int64_t *bytes = &stack->high_water.bytes_listed;
    if (!*bytes || *bytes >= smallest_whole) continue;
    Record *site = site_record(site_of_stack(stack));
    if (!site->scratch) {
      site->scratch = number;
      continue;
    }
    stack_at(site->scratch)->high_water.bytes_listed += *bytes;
    *bytes = 0;
  }
}

static void list_stacks_above(int64_t bytes) {
  FOR_EACH_REAL_STACK(stack, number) {
    if (stack->high_water.bytes_listed > bytes) list_stack(number);
  }
}

void write_peak_record(void) {
  if (!listing_begin("peak", high_water.time, high_water.bytes)) return;
  gather_small_stacks(high_water.bytes / WHOLE_PART);
  list_stacks_above(high_water.bytes / LARGE_PART);
  list_stacks_above(high_water.bytes / SMALLEST_PART);
  text_add(&listing.record, "]");
  if (high_water.until) {
    text_add(&listing.record, ",\"until\":");
    text_add_time(&listing.record, high_water.until);
  }
  listing_send();
}

void write_refusal_record(size_t size, uint32_t stack) {
  if (!listing_begin("refusal", system_time(), size)) return;
  if (stack >= FIRST_REAL_STACK) stack_at(stack)->high_water.bytes_listed = size;
  list_stack(stack);
  text_add(&listing.record, "]");
  listing_send();
}
