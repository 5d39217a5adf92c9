// The formats are described in CPython's Objects/lnotab_notes.txt and, from 3.11, InternalDocs/code_objects.md.
#include "line_table.h"

/// 3.8 and 3.9: pairs of steps, in offset and then in line.
static int search_steps(const uint8_t *table, size_t size, int offset, LineCursor *at) {
  for (; at->index + 1 < size && at->offset + table[at->index] <= offset; at->index += 2) {
    at->offset += table[at->index];
    at->lines_down += (int8_t)table[at->index + 1];
  }
  return at->lines_down;
}

/// 3.10: pairs of a range's length and its change of line.
static int search_ranges(const uint8_t *table, size_t size, int offset, LineCursor *at) {
  enum { NO_LINE = -128 };
  for (; at->index + 1 < size; at->index += 2) {
    int change = (int8_t)table[at->index + 1], lines_down = at->lines_down + (change == NO_LINE ? 0 : change);
    if (offset < at->offset + table[at->index]) return lines_down;
    at->offset += table[at->index];
    at->lines_down = lines_down;
  }
  return at->lines_down;
}

static int signed_varint(const uint8_t *byte, const uint8_t *end) {
  uint32_t value = 0;
  for (int shift = 0; byte < end && shift < 32; shift += 6) {
    value |= (uint32_t)(*byte & 63) << shift;
    if (!(*byte++ & 64)) break;
  }
  return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/// 3.11 and later: entries of varying length, whose first byte alone has its top bit set.
static int search_locations(const uint8_t *table, size_t size, int offset, LineCursor *at) {
  enum { SAME_LINE = 10, TWO_LINES_DOWN = 12, NO_COLUMNS = 13, LONG_FORM = 14 };
  while (at->index < size) {
    int form = table[at->index] >> 3 & 15, length = 2 * ((table[at->index] & 7) + 1), lines_down = at->lines_down;
    if (form == NO_COLUMNS || form == LONG_FORM) lines_down += signed_varint(table + at->index + 1, table + size);
    else if (form >= SAME_LINE && form <= TWO_LINES_DOWN) lines_down += form - SAME_LINE;
    if (offset < at->offset + length) return lines_down;
    at->offset += length;
    at->lines_down = lines_down;
    do at->index++;
    while (at->index < size && !(table[at->index] & 128));
  }
  return at->lines_down;
}

int line_at(PyObject *code, int offset, LineCursor *cursor) {
  int first_line = FIELD(int, code, python.layout->code_first_line);
  if (offset < 0) return first_line;
  if (offset < cursor->offset) *cursor = (LineCursor){0};
  PyObject *bytes = FIELD(PyObject *, code, python.layout->code_lines);
  const uint8_t *table = &FIELD(uint8_t, bytes, BYTES_DATA);
  size_t size = FIELD(size_t, bytes, OBJECT_LENGTH);
  if (python.minor < 10) return first_line + search_steps(table, size, offset, cursor);
  if (python.minor == 10) return first_line + search_ranges(table, size, offset, cursor);
  return first_line + search_locations(table, size, offset, cursor);
}
