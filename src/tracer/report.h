// What the helper reads: the stacks and sites it has not been told of, and the totals that changed.
// Every function here needs the GIL.
#pragma once
#include "stacks/stacks.h"

/// tracer_library.py mirrors these two.
typedef struct {
  void *data;
  size_t size, used;
} Buffer;

/// `names` holds each new site's file and function, each ended by a zero. The rest hold 64-bit numbers.
typedef struct {
  Buffer names;
  /// id, line
  Buffer sites;
  /// id, parent, site
  Buffer stacks;
  /// stack, kind of memory, bytes, blocks
  Buffer deltas;
  /// address, size, stack
  Buffer blocks;
} Report;
extern Report report;

enum { NOT_REPORTED = -1 };

/// Adds the changes since the last call to `report`. Those that find no room wait for the next.
void report_changes(void);
/// Adds up to `limit` live Python blocks of each stack, spread evenly over them. The ids are in rising order.
void report_blocks(const int64_t *ids, size_t count, size_t limit);
void report_clear(Buffer *buffer);

/// A stack's id. If it is new, the next report defines it. A pinned stack is kept even when it counts no blocks.
int64_t report_id(uint32_t stack, bool pin);
