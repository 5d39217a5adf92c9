// Reads a code object's line table. PyCode_Addr2Line needs the GIL and starts from the top on every call.
#pragma once
#include "../system/interpreter.h"

/// Where the last search ended, so that running through a long module costs one pass in all. Starts zeroed.
typedef struct {
  uint32_t index;
  int offset;
  int lines_down;
} LineCursor;

/// The line of the instruction at a byte offset. One with no line of its own takes the line before it.
int line_at(PyObject *code, int offset, LineCursor *cursor);
