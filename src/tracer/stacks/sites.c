#include "sites.h"

#include "line_table.h"
#include "../system/pool.h"

enum { LONGEST_NAME = 1 << POOL_LARGEST_SHIFT };

/// Keyed by length and a 64-bit hash.
typedef struct {
  Record record;
  char *text;
  Origin origin;
} Name;

/// Keyed by address.
typedef struct {
  Record record;
  uint32_t file, function;
  /// Tells this code object from earlier ones at its address.
  uint32_t serial;
  LineCursor cursor;
} Code;

static Interner names, codes, sites;
static Pool name_texts;
static uint32_t last_serial;
static struct {
  uint32_t serial, site;
  int offset;
} recent_sites[1 << 14];
Folders folders;
bool numpy_code_ran;

static Name *name_at(uint32_t name) { return interner_at(&names, name, sizeof(Name)); }
static Code *code_at(uint32_t code) { return interner_at(&codes, code, sizeof(Code)); }
static Key key_of_code(PyObject *code) { return (Key){(uintptr_t)code >> 32, (uint32_t)(uintptr_t)code, 0}; }
Record *site_record(uint32_t site) { return interner_at(&sites, site, sizeof(Record)); }
const char *site_name(uint32_t name) { return name_at(name)->text; }

Origin site_origin(uint32_t site) { return name_at(site_record(site)->key.a)->origin; }

static bool starts_with(const char *text, const char *prefix) {
  while (*prefix && *text == *prefix) text++, prefix++;
  return !*prefix;
}

static bool contains(const char *text, const char *part) {
  for (; *text; text++) {
    if (starts_with(text, part)) return true;
  }
  return false;
}

static Origin origin_of(const char *path) {
  if (starts_with(path, folders.helper) || starts_with(path, folders.boot)) return ORIGIN_HELPER;
  if (starts_with(path, "<frozen importlib._bootstrap>")) return ORIGIN_IMPORT_MACHINERY;
  for (const char *const *part = folders.own_packages; part && *part; part++) {
    if (contains(path, *part)) return ORIGIN_USER;
  }
  bool is_installed = contains(path, "site-packages") || contains(path, "dist-packages");
  return is_installed || path[0] == '<' || starts_with(path, folders.standard_library) ? ORIGIN_LIBRARY : ORIGIN_USER;
}

static unsigned shift_for_text(size_t length) { return length < 64 ? 6 : 64 - __builtin_clzll(length); }

static uint32_t intern_name(PyObject *string) {
  // Static, since the thread may have little stack left.
  static char text[LONGEST_NAME];
  size_t length = encode_string(string, text, sizeof text - 1);
  uint64_t hash = 0;
  for (size_t i = 0; i < length; i++) hash = scramble((hash ^ hash >> 32) + (uint8_t)text[i]);
  Key key = {length, hash >> 32, (uint32_t)hash};
  uint32_t name = interner_find(&names, key);
  if (name) return name;
  char *copy = pool_take(&name_texts, shift_for_text(length));
  if (!copy) return 0;
  copy_bytes(copy, text, length);
  if (!(name = interner_add(&names, key, sizeof(Name)))) {
    pool_return(&name_texts, copy, shift_for_text(length));
    return 0;
  }
  name_at(name)->text = copy;
  name_at(name)->origin = origin_of(copy);
  if (contains(copy, "numpy")) __atomic_store_n(&numpy_code_ran, true, __ATOMIC_RELAXED);
  return name;
}

static Code *intern_code(PyObject *object) {
  uint32_t number = interner_find(&codes, key_of_code(object));
  if (number) return code_at(number);
  uint32_t file = intern_name(FIELD(PyObject *, object, python.layout->code_file));
  uint32_t function = intern_name(FIELD(PyObject *, object, python.layout->code_name));
  if (!file || !function || !(number = interner_add(&codes, key_of_code(object), sizeof(Code)))) return NULL;
  Code *code = code_at(number);
  code->file = file;
  code->function = function;
  code->serial = ++last_serial;
  return code;
}

uint32_t site_of(Instruction instruction, bool is_importing) {
  PyObject *object = instruction.code;
  int offset = instruction.offset;
  if (!object) return SITE_HIDDEN;
  Code *code = intern_code(object);
  if (!code) return SITE_LOST;
  // Only now, with the code known: its death must also undo what is remembered of a hidden frame.
  if (offset == NOT_STARTED) return SITE_HIDDEN;
  Origin origin = name_at(code->file)->origin;
  if (origin == ORIGIN_HELPER) return SITE_OF_HELPER;
  if (is_importing && origin != ORIGIN_USER) return SITE_HIDDEN;
  __auto_type recent = &recent_sites[((scramble(code->serial) >> 40) + offset / 2) % COUNT_OF(recent_sites)];
  if (recent->serial != code->serial || recent->offset != offset || !recent->site) {
    Key key = {code->file, code->function, line_at(object, offset, &code->cursor)};
    uint32_t site = interner_find(&sites, key);
    recent->site = site ? site : interner_add(&sites, key, sizeof(Record));
    recent->serial = code->serial;
    recent->offset = offset;
  }
  return recent->site;
}

bool sites_forget_code(PyObject *code) {
  uint32_t number = interner_find(&codes, key_of_code(code));
  if (number) interner_remove(&codes, number);
  return number;
}

static void return_text(Record *name) { pool_return(&name_texts, ((Name *)name)->text, shift_for_text(name->key.a)); }

void sites_sweep(void) {
  // Code records only save work, and they refer to names and sites that may go.
  interner_sweep(&codes, NULL);
  interner_sweep(&sites, NULL);
  for (uint32_t number = 1; number <= sites.highest; number++) {
    Record *site = site_record(number);
    if (site->in_use) name_at(site->key.a)->record.marked = name_at(site->key.b)->record.marked = true;
  }
  interner_sweep(&names, return_text);
}

void sites_reset(bool is_intact) {
  interner_reset(&names, is_intact);
  interner_reset(&codes, is_intact);
  interner_reset(&sites, is_intact);
  pool_release(&name_texts);
}
