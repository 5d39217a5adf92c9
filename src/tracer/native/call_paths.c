#include "call_paths.h"

#include "../hooks/linux/loaded_library.h"
#include "../stacks/interner.h"

enum { MOST_SEEN_LIBRARIES = 256, SWEEP_PATHS_ABOVE = 1 << 14, MOST_PATH_STEPS = 1 << 15 };

/// Keyed by the path of the calls further in, the library and the offset.
static Interner path_steps;

static struct {
  SeenLibrary seen;
  uintptr_t base;
  /// Empty once another library may have taken its place.
  AddressRange code;
} seen_libraries[MOST_SEEN_LIBRARIES];
static uint32_t last_seen_library;
static char library_paths[32 << 10];
static size_t library_paths_used;
static uint64_t loads_seen;

static uint32_t fingerprint_of(const LoadedLibrary *library) {
  const uint8_t *bytes = (const uint8_t *)library->segments;
  uint32_t hash = 2166136261u;
  for (size_t i = 0; i < library->segment_count * sizeof(LoadedSegment); i++) hash = (hash ^ bytes[i]) * 16777619u;
  return hash;
}

static bool is_same_library(const SeenLibrary *seen, const char *path, uint32_t fingerprint) {
  const char *letter = seen->path;
  while (*letter && *letter == *path) letter++, path++;
  return *letter == *path && seen->fingerprint == fingerprint;
}

/// 0 when there is no room.
static uint32_t number_library(const LoadedLibrary *library, bool is_interpreter) {
  uint32_t fingerprint = fingerprint_of(library);
  for (uint32_t number = 1; number <= last_seen_library; number++) {
    if (is_same_library(&seen_libraries[number].seen, library->path, fingerprint)) return number;
  }
  size_t size = 1;
  while (library->path[size - 1]) size++;
  if (last_seen_library + 1 == MOST_SEEN_LIBRARIES || size > sizeof library_paths - library_paths_used) return 0;
  char *path = library_paths + library_paths_used;
  copy_bytes(path, library->path, size);
  library_paths_used += size;
  seen_libraries[++last_seen_library].seen = (SeenLibrary){path, fingerprint, is_interpreter};
  return last_seen_library;
}

typedef struct {
  uintptr_t address;
  uint32_t number;
} LibrarySearch;

static int find_library_of_call(LoadedLibrary *library, size_t size, void *data) {
  (void)size;
  LibrarySearch *search = data;
  const LoadedSegment *segment = library_segment_around(library, search->address);
  if (!segment || !(search->number = number_library(library, is_in_interpreter(search->address)))) return segment != NULL;
  seen_libraries[search->number].base = library->base;
  seen_libraries[search->number].code = (AddressRange){library->base + segment->address, segment->size};
  return 1;
}

static uint32_t library_of_call(uintptr_t address) {
  for (uint32_t number = 1; number <= last_seen_library; number++) {
    if (address - seen_libraries[number].code.start < seen_libraries[number].code.size) return number;
  }
  LibrarySearch search = {address, 0};
  dl_iterate_phdr(find_library_of_call, &search);
  return search.number;
}

static int forget_places_after_load(LoadedLibrary *first, size_t size, void *unused) {
  (void)size, (void)unused;
  for (uint32_t number = 1; first->loads != loads_seen && number <= last_seen_library; number++)
    seen_libraries[number].code.size = 0;
  loads_seen = first->loads;
  return 1;
}

int32_t path_of_calls(const uintptr_t *calls, size_t count) {
  size_t in_interpreter = 0;
  while (in_interpreter < count && is_in_interpreter(calls[in_interpreter])) in_interpreter++;
  if (in_interpreter == count) return PATH_IN_INTERPRETER;
  if (path_steps.count >= MOST_PATH_STEPS) return PATH_LOST;
  dl_iterate_phdr(forget_places_after_load, NULL);
  uint32_t path = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t library = library_of_call(calls[i]);
    Key key = {path, library, library ? calls[i] - seen_libraries[library].base : 0};
    if (!(path = interner_find(&path_steps, key) ?: interner_add(&path_steps, key, sizeof(Record)))) return PATH_LOST;
  }
  return path;
}

static Record *outermost_step(uint32_t path) { return interner_at(&path_steps, path, sizeof(Record)); }

size_t calls_of_path(uint32_t path, int64_t pairs[2 * MOST_NATIVE_FRAMES]) {
  size_t count = 0;
  for (; path; path = outermost_step(path)->key.a, count++) {
    pairs[2 * count] = outermost_step(path)->key.b;
    pairs[2 * count + 1] = outermost_step(path)->key.c;
  }
  return count;
}

const SeenLibrary *seen_library(uint32_t number) { return &seen_libraries[number].seen; }

bool paths_need_sweeping(void) { return path_steps.count > SWEEP_PATHS_ABOVE; }

void path_keep(uint32_t path) {
  for (; path && !outermost_step(path)->marked; path = outermost_step(path)->key.a) outermost_step(path)->marked = true;
}

void paths_sweep(void) { interner_sweep(&path_steps, NULL); }

void paths_reset(bool is_intact) {
  interner_reset(&path_steps, is_intact);
  last_seen_library = library_paths_used = 0;
}
