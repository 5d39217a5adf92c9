#include "symbol_table.h"

enum { TAG_STRINGS = 5, TAG_SYMBOLS = 6, TAG_GNU_HASH = 0x6FFFFEF5 };
enum { TAG_CALLS = 23, TAG_CALLS_SIZE = 2, TAG_RELOCATIONS = 7, TAG_RELOCATIONS_SIZE = 8 };

typedef struct {
  uint64_t offset;
  uint32_t type, symbol;
  int64_t addend;
} Relocation;

typedef struct {
  const Redirection *redirections;
  size_t count;
  Protect protect;
  void *definition;
  uint64_t loads;
} Redirecting;

int dladdr(const void *address, void *facts);

static bool is_same_text(const char *one, const char *other) {
  while (*one && *one == *other) one++, other++;
  return *one == *other;
}

static bool is_this_library(const LoadedLibrary *library) { return library_segment_around(library, (uintptr_t)is_same_text); }

/// The next after `after` that defines the name. A library may have several versions of one.
static LoadedSymbol *symbol_named(const LoadedLibrary *library, const char *name, const LoadedSymbol *after) {
  const uint32_t *header = library_table(library, TAG_GNU_HASH);
  const char *strings = library_table(library, TAG_STRINGS);
  LoadedSymbol *symbols = library_table(library, TAG_SYMBOLS);
  if (!header || !strings || !symbols || !header[0]) return NULL;
  uint32_t bucket_count = header[0], first_hashed = header[1], bloom_words = header[2], hash = 5381;
  const uint32_t *buckets = header + 4 + 2 * bloom_words, *chains = buckets + bucket_count;
  for (const char *letter = name; *letter; letter++) hash = hash * 33 + *letter;
  for (uint32_t index = buckets[hash % bucket_count]; index && index >= first_hashed; index++) {
    LoadedSymbol *symbol = &symbols[index];
    if (symbol > after && symbol->section && is_same_text(strings + symbol->name, name)) return symbol;
    if (chains[index - first_hashed] & 1) break;
  }
  return NULL;
}

static int find_definition_in(LoadedLibrary *library, size_t size, void *data) {
  enum { TYPE_BITS = 15, PLAIN_FUNCTION = 2 };
  (void)size;
  Redirection *search = data;
  const LoadedSymbol *symbol = is_this_library(library) ? NULL : symbol_named(library, search->name, NULL);
  if (symbol && (symbol->info & TYPE_BITS) == PLAIN_FUNCTION) search->from = (void *)(library->base + symbol->value);
  return symbol != NULL;
}

void *first_definition(const char *name) {
  Redirection search = {.name = name};
  dl_iterate_phdr(find_definition_in, &search);
  return search.from;
}

static int redirect_symbol_in(LoadedLibrary *library, size_t size, void *data) {
  (void)size;
  const Redirecting *job = data;
  const Redirection *redirection = job->redirections;
  if (!library_segment_around(library, (uintptr_t)job->definition)) return 0;
  for (LoadedSymbol *symbol = NULL; (symbol = symbol_named(library, redirection->name, symbol));) {
    if (library->base + symbol->value == (uintptr_t)redirection->from)
      library_overwrite(library, &symbol->value, (uintptr_t)redirection->to - library->base, job->protect);
  }
  return 1;
}

void redirect_symbol(Redirection redirection, void *definition, Protect protect) {
  dl_iterate_phdr(redirect_symbol_in, &(Redirecting){.redirections = &redirection, .protect = protect, .definition = definition});
}

// The name decides, and not the kind of relocation, whose numbers differ by processor. So a pointer in a library's
// data, such as libxml2's `xmlFree`, follows too.
static void redirect_relocations(const LoadedLibrary *library, uint64_t tag, uint64_t size_tag, const Redirecting *job) {
  const Relocation *relocations = library_table(library, tag);
  const LoadedSymbol *symbols = library_table(library, TAG_SYMBOLS);
  const char *strings = library_table(library, TAG_STRINGS);
  size_t count = relocations && symbols && strings ? library_number(library, size_tag) / sizeof *relocations : 0;
  for (const Relocation *relocation = relocations; count--; relocation++) {
    uint64_t *word = (uint64_t *)(library->base + relocation->offset);
    if (!relocation->symbol || (uintptr_t)word % sizeof *word || !library_segment_around(library, (uintptr_t)word)) continue;
    for (const Redirection *redirection = job->redirections; redirection < job->redirections + job->count; redirection++) {
      if (*word == (uintptr_t)redirection->from && is_same_text(strings + symbols[relocation->symbol].name, redirection->name))
        library_overwrite(library, word, (uintptr_t)redirection->to, job->protect);
    }
  }
}

static int redirect_imports_in(LoadedLibrary *library, size_t size, void *data) {
  (void)size;
  Redirecting *job = data;
  if (library->loads != job->loads) return job->loads = library->loads, 1;
  if (is_this_library(library)) return 0;
  redirect_relocations(library, TAG_CALLS, TAG_CALLS_SIZE, job);
  redirect_relocations(library, TAG_RELOCATIONS, TAG_RELOCATIONS_SIZE, job);
  return 0;
}

void redirect_imports(const Redirection *redirections, size_t count, Protect protect) {
  Redirecting job = {.redirections = redirections, .count = count, .protect = protect};
  // A library is listed before it is relocated, and must not be sealed meanwhile. dladdr waits for a load under way.
  for (void *facts[4]; dl_iterate_phdr(redirect_imports_in, &job);) dladdr(redirect_imports, facts);
}
