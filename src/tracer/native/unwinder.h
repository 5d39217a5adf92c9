// The calling thread's native frames, from the system's unwinder in libgcc_s.
//
// libunwind is faster, but it keeps a pipe open and writes to it, whatever the program has since done with those
// descriptors, and it guesses where a frame has no table. libgcc's stops there.
#pragma once
#include "../system/system.h"

enum { MOST_NATIVE_FRAMES = 48 };

typedef enum { UNWINDER_READY, UNWINDER_NOT_YET, UNWINDER_MISSING } UnwinderState;

/// Call it with no lock held, the GIL included: it waits for any other thread's dlopen.
UnwinderState unwinder_load(void);

/// The unwinder calls malloc with its own locks held.
bool is_in_unwinder(uintptr_t code);
bool is_in_interpreter(uintptr_t code);

/// Innermost first, from the hook's caller to the running Python frame.
typedef struct {
  size_t count;
  /// An address within each call: one less than its return address.
  uintptr_t calls[MOST_NATIVE_FRAMES];
  /// The stack pointer at each call. The return address lies in the callee's frame, below it.
  uintptr_t depths[MOST_NATIVE_FRAMES];
} NativeCalls;

/// The loader's gate must be closed. The result is good until it opens.
const NativeCalls *unwind_calls(void);
