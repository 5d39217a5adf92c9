#pragma once
#include "../../system/system.h"

/// Makes later look-ups of a name, in the library that defines it as `original`, give `replacement`.
/// It does nothing where the system refuses.
void redirect_symbol(const char *name, void *original, void *replacement, int (*protect)(void *, size_t, int));

typedef struct {
  uintptr_t start;
  size_t size;
} AddressRange;

/// Empty if no library holds the address.
AddressRange loaded_segment_around(void *address);
