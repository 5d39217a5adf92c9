// Threads whose allocations are the helper's for now, whatever their stacks say.
#pragma once
#include "../system/interpreter.h"

/// These need the GIL. Calls nest.
void mute_thread(PyThread *thread);
void unmute_thread(PyThread *thread);
/// After a fork: the other threads are gone, and new ones may take their addresses.
void unmute_all_but(PyThread *thread);

/// Only for the calling thread, which need not hold the GIL.
bool is_muted(PyThread *thread);
