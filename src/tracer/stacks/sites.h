// Sites: a file, a function and a line, copied out of code objects so that none has to be kept alive.
// Every function here needs `stacks_lock`.
#pragma once
#include "interner.h"
#include "../system/interpreter.h"

/// What `site_of` gives in place of a site.
enum { SITE_LOST = 0, SITE_HIDDEN = 1 << INTERNER_BITS, SITE_OF_HELPER };

/// Whose code a file is, judged by its path. When in doubt it is the user's, whose frames are always kept.
typedef enum { ORIGIN_USER, ORIGIN_LIBRARY, ORIGIN_IMPORT_MACHINERY, ORIGIN_HELPER } Origin;

/// In UTF-8, each with its final separator. The helper keeps them alive.
typedef struct {
  const char *helper, *boot, *standard_library;
  /// Parts of paths that are the user's although they are installed. The list ends in NULL.
  const char *const *own_packages;
} Folders;
extern Folders folders;

/// During an import only the user's frames have a site.
uint32_t site_of(Instruction instruction, bool is_importing);
/// Says whether the code object was known.
bool sites_forget_code(PyObject *code);

/// Its key is the file, the function and the line.
Record *site_record(uint32_t site);
/// A file or function of a site's key, ended by a zero.
const char *site_name(uint32_t name);
Origin site_origin(uint32_t site);

/// Removes the sites that are not marked, and the names that only they used.
void sites_sweep(void);
void sites_reset(bool is_intact);

/// Set when code from a file with "numpy" in its path is first seen. Any thread may clear it.
extern bool numpy_code_ran;
