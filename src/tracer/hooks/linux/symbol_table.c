// The structures are those of <elf.h> and <link.h>.
#include "symbol_table.h"

typedef struct {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, size, alignment;
} Segment;

typedef struct {
  uintptr_t base;
  const char *path;
  const Segment *segments;
  uint16_t segment_count;
} Library;

typedef struct {
  uint32_t name;
  uint8_t info, other;
  uint16_t section;
  uint64_t value, size;
} Symbol;

typedef struct {
  const char *name;
  uintptr_t original, replacement;
  int (*protect)(void *, size_t, int);
} Redirection;

enum { SEGMENT_LOADED = 1, SEGMENT_DYNAMIC = 2, TAG_STRINGS = 5, TAG_SYMBOLS = 6, TAG_GNU_HASH = 0x6FFFFEF5 };

int dl_iterate_phdr(int (*visit)(Library *, size_t, void *), void *data);
int getpagesize(void);

static const Segment *segment_around(const Library *library, uintptr_t address) {
  for (const Segment *segment = library->segments; segment < library->segments + library->segment_count; segment++) {
    if (segment->type == SEGMENT_LOADED && address - library->base - segment->address < segment->size) return segment;
  }
  return NULL;
}

static void *dynamic_table(const Library *library, uint64_t tag) {
  for (const Segment *segment = library->segments; segment < library->segments + library->segment_count; segment++) {
    if (segment->type != SEGMENT_DYNAMIC) continue;
    for (const uint64_t *entry = (uint64_t *)(library->base + segment->address); entry[0]; entry += 2) {
      // glibc has already added the base; other loaders have not.
      if (entry[0] == tag) return (void *)(entry[1] < library->base ? library->base + entry[1] : entry[1]);
    }
  }
  return NULL;
}

static bool is_same_text(const char *one, const char *other) {
  while (*one && *one == *other) one++, other++;
  return *one == *other;
}

static void overwrite(const Library *library, Symbol *symbol, const Redirection *redirection) {
  enum { READ = 1, WRITE = 2, EXECUTE = 4 };
  const Segment *segment = segment_around(library, (uintptr_t)symbol);
  if (!segment) return;
  // A segment's flags have reading and executing the other way round.
  int protection = READ | (segment->flags & WRITE) | (segment->flags & 1 ? EXECUTE : 0);
  void *page = (void *)((uintptr_t)&symbol->value & -(uintptr_t)getpagesize());
  if (redirection->protect(page, getpagesize(), protection | WRITE) != 0) return;
  symbol->value = redirection->replacement - library->base;
  redirection->protect(page, getpagesize(), protection);
}

static int redirect_in(Library *library, size_t size, void *data) {
  (void)size;
  const Redirection *redirection = data;
  if (!segment_around(library, redirection->original)) return 0;
  const uint32_t *header = dynamic_table(library, TAG_GNU_HASH);
  const char *strings = dynamic_table(library, TAG_STRINGS);
  Symbol *symbols = dynamic_table(library, TAG_SYMBOLS);
  if (!header || !strings || !symbols) return 1;
  uint32_t bucket_count = header[0], first_hashed = header[1], bloom_words = header[2], hash = 5381;
  const uint32_t *buckets = header + 4 + 2 * bloom_words, *chains = buckets + bucket_count;
  for (const char *letter = redirection->name; *letter; letter++) hash = hash * 33 + *letter;
  for (uint32_t index = buckets[hash % bucket_count]; index >= first_hashed; index++) {
    Symbol *symbol = &symbols[index];
    if (library->base + symbol->value == redirection->original && is_same_text(strings + symbol->name, redirection->name))
      overwrite(library, symbol, redirection);
    if (chains[index - first_hashed] & 1) break;
  }
  return 1;
}

void redirect_symbol(const char *name, void *original, void *replacement, int (*protect)(void *, size_t, int)) {
  dl_iterate_phdr(redirect_in, &(Redirection){name, (uintptr_t)original, (uintptr_t)replacement, protect});
}

static int widen_to_segment(Library *library, size_t size, void *data) {
  (void)size;
  AddressRange *range = data;
  const Segment *segment = segment_around(library, range->start);
  if (segment) *range = (AddressRange){library->base + segment->address, segment->size};
  return segment != NULL;
}

AddressRange loaded_segment_around(void *address) {
  AddressRange range = {(uintptr_t)address, 0};
  dl_iterate_phdr(widen_to_segment, &range);
  return range;
}
