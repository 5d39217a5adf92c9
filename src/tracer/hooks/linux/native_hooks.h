// malloc, mmap and their relatives, which the dynamic linker finds here first when the library is preloaded.
// Children that are not Python inherit the library too. There, nothing is recorded and every call passes through.
#pragma once

/// Before recording begins. It also sends here the callers that ask the C library for these functions by name.
void native_hooks_start(void);
