// malloc, mmap and their relatives, which the dynamic linker finds here first when the library is preloaded.
// Children that are not Python inherit the library too. There, nothing is recorded and every call passes through.
#pragma once

/// For a library that was loaded into a running program, whose calls must then be led here one table at a time.
void native_hooks_prepare_late(void);

/// Before recording begins. It also sends here the callers that ask the C library for these functions by name.
void native_hooks_start(void);

/// Undoes what `native_hooks_start` did to a running program.
void native_hooks_withdraw(void);
