// Keeps unwinding apart from the dynamic linker's list of libraries.
//
// The unwinder may call dl_iterate_phdr, which takes the lock on that list. A program's thread can hold that lock while
// it waits for the GIL, as threadpoolctl's callback does, and a fork copies it held. So each such call of the
// program's, and each fork, passes through this gate, and no sample is taken while one is inside.
#pragma once
#include "../system/system.h"

/// Around the program's dl_iterate_phdr. The first waits for a sample that is being taken.
void loader_gate_enter(void);
void loader_gate_leave(void);

/// Guards all of the native stacks' tables. The helper takes it directly, and may then not unwind.
extern Lock sampling_lock;

/// Takes `sampling_lock`, if the gate is empty. It never waits.
bool loader_gate_close(void);
void loader_gate_open(void);

/// dlopen, or NULL with `*is_busy` set while the gate is in use.
void *loader_gate_load(const char *name, bool *is_busy);
