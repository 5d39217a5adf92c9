#include "loaded_library.h"

enum { LOADED_SEGMENT = 1, DYNAMIC_SEGMENT = 2, SEGMENT_SEALED_AFTER_LOADING = 0x6474E552 };

#define FOR_EACH_SEGMENT(segment, library)                                                                             \
  for (const LoadedSegment *segment = (library)->segments; segment < (library)->segments + (library)->segment_count; segment++)

const LoadedSegment *library_segment_around(const LoadedLibrary *library, uintptr_t address) {
  FOR_EACH_SEGMENT(segment, library) {
    if (segment->type == LOADED_SEGMENT && address - library->base - segment->address < segment->size) return segment;
  }
  return NULL;
}

uint64_t library_number(const LoadedLibrary *library, uint64_t tag) {
  FOR_EACH_SEGMENT(segment, library) {
    if (segment->type != DYNAMIC_SEGMENT) continue;
    for (const uint64_t *entry = (uint64_t *)(library->base + segment->address); entry[0]; entry += 2) {
      if (entry[0] == tag) return entry[1];
    }
  }
  return 0;
}

void *library_table(const LoadedLibrary *library, uint64_t tag) {
  uint64_t address = library_number(library, tag);
  // glibc has already added the base; other loaders have not.
  return (void *)(address && address < library->base ? library->base + address : address);
}

static bool is_sealed(const LoadedLibrary *library, uintptr_t page, uintptr_t page_size) {
  FOR_EACH_SEGMENT(segment, library) {
    uintptr_t start = library->base + segment->address, end = start + segment->size;
    if (segment->type == SEGMENT_SEALED_AFTER_LOADING && page >= (start & -page_size) && page < (end & -page_size)) return true;
  }
  return false;
}

void library_overwrite(const LoadedLibrary *library, uint64_t *word, uint64_t value, Protect protect) {
  enum { READ = 1, WRITE = 2, EXECUTE = 4 };
  const LoadedSegment *segment = library_segment_around(library, (uintptr_t)word);
  if (!segment) return;
  uintptr_t page_size = getpagesize(), page = (uintptr_t)word & -page_size;
  // A segment's flags have reading and executing the other way round.
  int protection = READ | (is_sealed(library, page, page_size) ? 0 : segment->flags & WRITE) | (segment->flags & 1 ? EXECUTE : 0);
  if (!(protection & WRITE) && protect((void *)page, page_size, protection | WRITE) != 0) return;
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
  if (!(protection & WRITE)) protect((void *)page, page_size, protection);
}

static int widen_to_segment(LoadedLibrary *library, size_t size, void *data) {
  (void)size;
  AddressRange *range = data;
  const LoadedSegment *segment = library_segment_around(library, range->start);
  if (segment) *range = (AddressRange){library->base + segment->address, segment->size};
  return segment != NULL;
}

AddressRange loaded_segment_around(void *address) {
  AddressRange range = {(uintptr_t)address, 0};
  dl_iterate_phdr(widen_to_segment, &range);
  return range;
}

#undef FOR_EACH_SEGMENT
