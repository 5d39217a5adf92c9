// Anonymous mappings. Unlike blocks they can be released, moved and protected in part.
#pragma once
#include "../stacks/stacks.h"

/// The functions below need it. Hold it across a system call that frees addresses, lest another thread map them first.
extern Lock mappings_lock;

typedef enum { MAPPING_UNKNOWN, MAPPING_RESERVED, MAPPING_USABLE } MappingState;

/// Replaces whatever is known of a range. A usable one is counted on the calling thread's stack.
void mappings_set(uintptr_t start, uintptr_t end, MappingState state);
/// Changes the state of those parts of a range that are known.
void mappings_protect(uintptr_t start, uintptr_t end, MappingState state);
MappingState mappings_state_at(uintptr_t address);
/// Uncounts the usable mapping around an address and gives its stack, or 0.
uint32_t mappings_disown(uintptr_t address);
void mappings_mark_sampled(uintptr_t address);

/// The stack of the mapping at an address, if that is marked, or 0. It takes the lock itself.
uint32_t mappings_sampled_stack(uintptr_t address);
/// With no other thread in the tracer.
void mappings_reset(void);
