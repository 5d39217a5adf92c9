// Records that the tracer appends to the run itself, because they must be out before any Python can run again.
// Nothing here allocates or takes a lock.
#pragma once
#include "../system/system.h"

/// tracer_library.py mirrors it, and keeps it alive.
typedef struct {
  /// As `system_append` takes them. The second serves where the first cannot be opened.
  const void *paths[2];
  /// JSON: the process's key, the folder that relative paths start from, and its `process` record.
  const char *key, *folder, *opening;
} Destination;

typedef struct {
  char *data;
  /// `used` goes on counting past `size`.
  size_t size, used;
} Text;

#define TEXT_IN(array) ((Text){array, sizeof array, 0})

/// NULL until the helper has named one, and again in a forked child.
void set_destination(const Destination *destination);
const Destination *current_destination(void);

void text_add(Text *text, const char *characters);
void text_add_number(Text *text, uint64_t number);
/// From UTF-8 that may have lone surrogates.
void text_add_string(Text *text, const char *string);
/// As seconds, from microseconds.
void text_add_time(Text *text, int64_t time);

/// False when there is no destination.
bool record_begin(Text *text, const char *type, int64_t time);
/// Ends the record and appends it, unless it did not fit.
void record_send(Text *text);
