#include "interner.h"

static Record *record_at(const Interner *table, uint32_t number) {
  return interner_at(table, number, table->record_size);
}

static uint32_t *bucket_of(const Interner *table, Key key) {
  uint64_t hash = scramble(((uint64_t)key.a << 32 | key.b) ^ scramble(key.c));
  return &table->buckets[(scramble(hash ^ hash >> 32) >> 32) & (table->bucket_count - 1)];
}

static void link_record(Interner *table, uint32_t number, Record *record) {
  uint32_t *bucket = bucket_of(table, record->key);
  record->next = *bucket;
  *bucket = number;
}

static void free_record(Interner *table, uint32_t number, Record *record) {
  record->in_use = false;
  record->next = table->first_free;
  table->first_free = number;
  table->count--;
}

static void grow_buckets(Interner *table) {
  size_t old_size = table->bucket_count * sizeof(uint32_t), size = old_size ? old_size * 2 : 16384;
  uint32_t *buckets = system_map(size, size);
  if (!buckets) return;
  system_unmap(table->buckets, old_size, old_size);
  table->buckets = buckets;
  table->bucket_count = size / sizeof(uint32_t);
  for (uint32_t number = 1; number <= table->highest; number++) {
    Record *record = record_at(table, number);
    if (record->in_use) link_record(table, number, record);
  }
}

uint32_t interner_find(const Interner *table, Key key) {
  if (!table->buckets) return 0;
  for (uint32_t number = *bucket_of(table, key); number;) {
    const Record *record = record_at(table, number);
    if (record->key.a == key.a && record->key.b == key.b && record->key.c == key.c) return number;
    number = record->next;
  }
  return 0;
}

static uint32_t unused_number(Interner *table) {
  uint32_t number = table->first_free;
  if (number) {
    Record *record = record_at(table, number);
    table->first_free = record->next;
    zero_bytes(record, table->record_size);
    return number;
  }
  number = table->highest + 1;
  if (number >> INTERNER_BITS) {
    table_memory.ran_out = true;
    return 0;
  }
  char **chunk = &table->chunks[number / INTERNER_CHUNK];
  size_t size = (size_t)INTERNER_CHUNK * table->record_size;
  if (!*chunk && !(*chunk = system_map(size, size))) return 0;
  return table->highest = number;
}

uint32_t interner_add(Interner *table, Key key, size_t record_size) {
  table->record_size = record_size;
  if (table->count >= table->bucket_count / 2) grow_buckets(table);
  uint32_t number = table->buckets ? unused_number(table) : 0;
  if (!number) return 0;
  Record *record = record_at(table, number);
  record->key = key;
  record->in_use = true;
  link_record(table, number, record);
  table->count++;
  return number;
}

void interner_remove(Interner *table, uint32_t number) {
  Record *record = record_at(table, number);
  uint32_t *link = bucket_of(table, record->key);
  while (*link != number) link = &record_at(table, *link)->next;
  *link = record->next;
  free_record(table, number, record);
}

void interner_sweep(Interner *table, void (*on_remove)(Record *)) {
  zero_bytes(table->buckets, table->bucket_count * sizeof(uint32_t));
  for (uint32_t number = table->highest; number > 0; number--) {
    Record *record = record_at(table, number);
    if (!record->in_use) continue;
    if (record->marked) {
      record->marked = false;
      link_record(table, number, record);
    } else {
      if (on_remove) on_remove(record);
      free_record(table, number, record);
    }
  }
}

void interner_reset(Interner *table, bool is_intact) {
  size_t chunk_size = (size_t)INTERNER_CHUNK * table->record_size, bucket_size = table->bucket_count * sizeof(uint32_t);
  for (size_t i = 0; i < COUNT_OF(table->chunks) && table->chunks[i]; i++) {
    if (is_intact) system_unmap(table->chunks[i], chunk_size, chunk_size);
    table->chunks[i] = NULL;
  }
  if (is_intact) system_unmap(table->buckets, bucket_size, bucket_size);
  zero_bytes(table, offsetof(Interner, chunks));
}
