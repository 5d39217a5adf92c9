// Leads the calls of a function elsewhere, through the tables that the dynamic linker keeps.
#pragma once
#include "loaded_library.h"

typedef struct {
  const char *name;
  void *from, *to;
} Redirection;

/// The function that the program's calls reach, or NULL. dlsym would give an executable's own stub, or pass over an
/// allocator that was preloaded.
void *first_definition(const char *name);

/// Makes later look-ups of the name give `to`, in the library that holds `definition`.
void redirect_symbol(Redirection redirection, void *definition, Protect protect);

/// Changes the addresses that the loaded libraries have looked up already.
void redirect_imports(const Redirection *redirections, size_t count, Protect protect);
