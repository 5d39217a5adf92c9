#include "record_text.h"

static const Destination *chosen_destination;
static bool has_sent_opening;

void set_destination(const Destination *destination) {
  __atomic_store_n(&has_sent_opening, false, __ATOMIC_RELAXED);
  __atomic_store_n(&chosen_destination, destination, __ATOMIC_RELEASE);
}

const Destination *current_destination(void) { return __atomic_load_n(&chosen_destination, __ATOMIC_ACQUIRE); }

static void text_add_character(Text *text, char character) {
  if (text->used < text->size) text->data[text->used] = character;
  text->used++;
}

void text_add(Text *text, const char *characters) {
  while (*characters) text_add_character(text, *characters++);
}

static void text_add_digits(Text *text, uint64_t number, unsigned base, int fewest) {
  if (number >= base || fewest > 1) text_add_digits(text, number / base, base, fewest - 1);
  text_add_character(text, "0123456789abcdef"[number % base]);
}

void text_add_number(Text *text, uint64_t number) { text_add_digits(text, number, 10, 1); }

void text_add_time(Text *text, int64_t time) {
  text_add_number(text, time / 1000000);
  text_add(text, ".");
  text_add_digits(text, time % 1000000, 10, 6);
}

void text_add_string(Text *text, const char *string) {
  text_add(text, "\"");
  for (const uint8_t *at = (const uint8_t *)string; *at; at++) {
    bool is_surrogate = at[0] == 0xED && at[1] >= 0xA0 && at[2];
    if (is_surrogate || *at < ' ' || *at == '"' || *at == '\\') {
      text_add(text, "\\u");
      text_add_digits(text, is_surrogate ? 0xD000 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F) : *at, 16, 4);
      at += is_surrogate ? 2 : 0;
    } else {
      text_add_character(text, *at);
    }
  }
  text_add(text, "\"");
}

bool record_begin(Text *text, const char *type, int64_t time) {
  const Destination *destination = current_destination();
  if (!destination) return false;
  // The first newline ends a line that a kill cut short.
  text_add(text, "\n{\"type\":");
  text_add_string(text, type);
  text_add(text, ",\"p\":");
  text_add(text, destination->key);
  text_add(text, ",\"t\":");
  text_add_time(text, time);
  return true;
}

static bool append_to_run(const char *data, size_t size) {
  const void *const *paths = current_destination()->paths;
  return system_append(paths[0], data, size) || system_append(paths[1], data, size);
}

void record_send(Text *text) {
  text_add(text, "}\n");
  if (text->used > text->size) return;
  // A forked worker may get here before its helper has written anything.
  if (!__atomic_load_n(&has_sent_opening, __ATOMIC_RELAXED)) {
    const char *opening = current_destination()->opening;
    size_t size = 0;
    while (opening[size]) size++;
    __atomic_store_n(&has_sent_opening, !size || append_to_run(opening, size), __ATOMIC_RELAXED);
  }
  append_to_run(text->data, text->used);
}
