// A hash table that gives each key a small number and a record that never moves. The owner does the locking.
#pragma once
#include "../system/system.h"

typedef struct {
  uint32_t a, b, c;
} Key;

/// The start of every record.
typedef struct {
  Key key;
  uint32_t next;
  /// What the helper knows it by, or 0 while it is unreported. Numbers are reused; ids are not.
  uint32_t id;
  uint32_t in_use : 1, marked : 1, pinned : 1, scratch : 29;
} Record;

enum { INTERNER_CHUNK = 1 << 12, INTERNER_BITS = 22 };

typedef struct {
  uint32_t record_size;
  uint32_t count;
  /// Numbers run from 1 to `highest`.
  uint32_t highest;
  uint32_t first_free;
  uint32_t bucket_count;
  uint32_t *buckets;
  char *chunks[(1 << INTERNER_BITS) / INTERNER_CHUNK];
} Interner;

INLINE void *interner_at(const Interner *table, uint32_t number, size_t record_size) {
  return table->chunks[number / INTERNER_CHUNK] + number % INTERNER_CHUNK * record_size;
}

/// 0 when it is absent.
uint32_t interner_find(const Interner *table, Key key);
/// Adds an absent key with a zeroed record. 0 when memory has run out.
uint32_t interner_add(Interner *table, Key key, size_t record_size);
void interner_remove(Interner *table, uint32_t number);
/// Removes every record that is not marked, and unmarks the rest. `on_remove` may be NULL.
void interner_sweep(Interner *table, void (*on_remove)(Record *));
/// Empties the table. Its memory is left mapped unless it `is_intact`.
void interner_reset(Interner *table, bool is_intact);
