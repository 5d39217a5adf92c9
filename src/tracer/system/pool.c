#include "pool.h"

enum { FIRST_CHUNK = 16 << 10, LARGEST_CHUNK = 1 << 20 };

/// The first bytes of a chunk. Pieces are cut from its other end.
typedef struct Chunk {
  struct Chunk *older;
  size_t size;
} Chunk;

void *pool_take(Pool *pool, unsigned shift) {
  size_t size = (size_t)1 << shift;
  void **piece = pool->returned[shift];
  if (piece) {
    pool->returned[shift] = *piece;
    for (size_t i = 0; i < size / sizeof *piece; i++) piece[i] = NULL;
    return piece;
  }
  if (pool->unused < size) {
    // Chunks grow with the pool: a process may have only so many mappings.
    size_t chunk_size = FIRST_CHUNK + pool->size / 8 / FIRST_CHUNK * FIRST_CHUNK;
    if (chunk_size > LARGEST_CHUNK) chunk_size = LARGEST_CHUNK;
    Chunk *chunk = system_map(chunk_size, chunk_size);
    if (!chunk) return NULL;
    *chunk = (Chunk){pool->newest_chunk, chunk_size};
    __atomic_store_n(&pool->newest_chunk, chunk, __ATOMIC_RELEASE);
    pool->size += chunk_size;
    pool->unused = chunk_size - POOL_ALIGNMENT;
  }
  pool->unused -= size;
  return (char *)pool->newest_chunk + POOL_ALIGNMENT + pool->unused;
}

void pool_return(Pool *pool, void *piece, unsigned shift) {
  *(void **)piece = pool->returned[shift];
  pool->returned[shift] = piece;
}

void pool_release(Pool *pool) {
  for (Chunk *chunk = pool->newest_chunk, *older; chunk; chunk = older) {
    older = chunk->older;
    system_unmap(chunk, chunk->size, chunk->size);
  }
  zero_bytes(pool, sizeof *pool);
}
