// A library as the dynamic linker has loaded it. The structures are those of <elf.h> and <link.h>.
#pragma once
#include "../../system/system.h"

typedef struct {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, size, alignment;
} LoadedSegment;

typedef struct {
  uintptr_t base;
  const char *path;
  const LoadedSegment *segments;
  uint16_t segment_count;
  /// How many libraries the process has loaded so far.
  uint64_t loads;
} LoadedLibrary;

typedef struct {
  uint32_t name;
  uint8_t info, other;
  uint16_t section;
  uint64_t value, size;
} LoadedSymbol;

typedef int (*Protect)(void *start, size_t size, int protection);

int dl_iterate_phdr(int (*visit)(LoadedLibrary *, size_t, void *), void *data);
int getpagesize(void);

const LoadedSegment *library_segment_around(const LoadedLibrary *library, uintptr_t address);
/// An entry of its dynamic section. 0 or NULL where it has none.
uint64_t library_number(const LoadedLibrary *library, uint64_t tag);
void *library_table(const LoadedLibrary *library, uint64_t tag);
/// Changes a word of it, even a read-only one. It does nothing where the system refuses.
void library_overwrite(const LoadedLibrary *library, uint64_t *word, uint64_t value, Protect protect);

typedef struct {
  uintptr_t start;
  size_t size;
} AddressRange;

/// Empty if no library holds the address.
AddressRange loaded_segment_around(void *address);
