// Small pieces of table memory, in powers of two. The owner does the locking.
#pragma once
#include "system.h"

enum { POOL_LARGEST_SHIFT = 12, POOL_ALIGNMENT = 32 };

typedef struct {
  void *returned[POOL_LARGEST_SHIFT + 1];
  struct Chunk *newest_chunk;
  size_t size, unused;
} Pool;

/// `1 << shift` zeroed bytes, at least 32, or NULL.
void *pool_take(Pool *pool, unsigned shift);
void pool_return(Pool *pool, void *piece, unsigned shift);
void pool_release(Pool *pool);
