// Numbers each sequence of native calls. A call is kept as a library and an offset, which outlast a dlclose.
// Everything here needs `sampling_lock`.
#pragma once
#include "unwinder.h"

/// A path with no call outside the interpreter.
enum { PATH_IN_INTERPRETER = 0, PATH_LOST = -1 };

/// native_sampler.py mirrors it.
typedef struct {
  /// Empty for the executable.
  const char *path;
  /// FNV-1a of its program headers, which tells the file that was loaded from one that has replaced it.
  uint32_t fingerprint;
  bool is_interpreter;
} SeenLibrary;

/// The loader's gate must be closed.
int32_t path_of_calls(const uintptr_t *calls, size_t count);
/// Gives pairs of library and offset, outermost first, and how many. Library 0 is generated code.
size_t calls_of_path(uint32_t path, int64_t pairs[2 * MOST_NATIVE_FRAMES]);
const SeenLibrary *seen_library(uint32_t number);

bool paths_need_sweeping(void);
/// Spares a path from the next sweep.
void path_keep(uint32_t path);
void paths_sweep(void);
void paths_reset(bool is_intact);
