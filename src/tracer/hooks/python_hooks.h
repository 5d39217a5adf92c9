// Hooks on Python's three allocators, its arenas and the death of code objects.
#pragma once
#include "../system/interpreter.h"

enum { DOMAIN_RAW, DOMAIN_MEM, DOMAIN_OBJECT, DOMAINS };
#define UNUSED_CONTEXT void *context __attribute__((unused))

/// Whether these are our hooks on DOMAIN_MEM or DOMAIN_OBJECT.
bool is_python_hook(const Allocator *allocator);
/// These two need the GIL.
void python_hooks_install(void);
/// Removes the costly hooks, for a quick exit, unless the program has put its own on top.
void python_hooks_withdraw(void);
/// Now and then, since a spare block keeps its whole arena from the system.
void python_hooks_free_spares(void);
/// Call when a thread is muted or recording stops.
void python_hooks_recheck_thread(void);
/// A reference tracer that moves an object taken from a free list to the current stack.
int blame_reused_object(PyObject *object, int event, void *unused);
