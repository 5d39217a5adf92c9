// Counted blocks, divided by address among many locks, so that any thread may use them.
#pragma once
#include "../stacks/stacks.h"

#define LARGEST_SHARED_BLOCK (((uint64_t)1 << 39) - 1)

/// No block when `stack` is 0.
typedef struct {
  uint64_t stack : INTERNER_BITS, total : 2;
  /// Its native calls are known. Such a block is never in a compact table, which has no room for this.
  uint64_t is_sampled : 1;
  uint64_t size : 39;
} SharedBlock;

typedef struct Shard Shard;
typedef void (*BlockVisitor)(uintptr_t address, size_t size, uint32_t stack);

/// The shard for an address. NULL where `lock_take` fails.
Shard *shard_lock(uintptr_t address);
void shard_unlock(Shard *shard);

/// Stores a block. Gives the one that must now be uncounted: this one if there is no room, or an earlier one at the
/// same address, whose release was missed.
SharedBlock shard_put(Shard *shard, uintptr_t address, SharedBlock block);
SharedBlock shard_take(Shard *shard, uintptr_t address);
SharedBlock shard_find(Shard *shard, uintptr_t address);

void shards_visit(Total total, BlockVisitor visit);
/// With no other thread in the tracer.
void shards_reset(void);
