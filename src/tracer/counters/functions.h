// The program's functions that have counters. All of it needs the GIL.
//
// A function is known by the hashes of its file, name and line table, never by its code object's address. So no code
// object or string is kept alive, none needs watching for its death, and code that is compiled again counts on.
#pragma once
#include "../system/interpreter.h"

enum { MOST_FUNCTIONS = 1 << 15, MOST_COUNTERS = 1 << 16 };

/// The `offset` of a function's counter of calls.
enum { CALLS = -1 };

/// How much an alarm matters. phases/counters.py has these too, as it has each structure that the helper writes to.
enum { RANK_SPARE, RANK_WANTED, RANK_DUE };

typedef struct {
  int64_t count;
  /// The count at which the helper wants a snapshot, if `rank` is high enough then.
  int64_t alarm;
  /// The count as the helper last heard it.
  int64_t told;
  /// The instruction that the loop jumps back to, in bytes.
  int32_t offset;
  uint16_t next;
  uint8_t rank;
  bool is_retired;
  /// Calls from the user's own code count too.
  bool counts_all_calls;
} Counter;

/// Where a call came from, closely enough to tell that its caller has not moved since.
typedef struct {
  PyFrame *frame;
  uint64_t position, progress;
} CallSite;

typedef struct {
  uint64_t key;
  /// Rises with each start and each backward jump, until `is_partly_unseen`.
  uint64_t progress;
  /// A bit for each watch on one of its frames.
  uint64_t watches;
  CallSite last_direct_call;
  /// The position from which native code calls it over and over, as `map` does.
  uint64_t native_caller;
  uint32_t direct_calls;
  uint16_t calls, first_loop;
  bool is_partly_unseen;
  /// No module, class body or comprehension.
  bool is_callable;
  bool is_special_method;
  /// Before 3.12 only. Its bytecode jumps back somewhere.
  bool has_loops;
} Function;

enum { FILE_IS_USERS = 1, FILE_IS_NAMED = 2 };

/// The first that matches a path decides whether it is the user's, as it is if none does. A rule for the end of a path
/// only adds FILE_IS_NAMED: the helper wants a look at each function in such a file, whoever's it is.
typedef struct {
  PyObject *text;
  enum { AT_START = -1, ANYWHERE, AT_END } place;
  int role;
} FileRule;

/// What the counters call beyond `python`.
typedef struct {
  intptr_t (*hash)(PyObject *);
  intptr_t (*match_end)(PyObject *, PyObject *, intptr_t, intptr_t, int);
  intptr_t (*find_text)(PyObject *, PyObject *, intptr_t, intptr_t, int);
  PyObject *(*call)(PyObject *, const char *, ...);
  int (*error_matches)(PyObject *);
  int (*recursion_limit)(void);
  PyObject **recursion_error, **memory_error, *none;
  FindSymbol find;
  void *library;
} CounterApi;
extern CounterApi counter_api;

/// Index 0 of each stands for none.
extern Function counted_functions[MOST_FUNCTIONS];
extern Counter counters[MOST_COUNTERS];
extern size_t counters_used;

/// Forgets the functions of an earlier recording. The rules must stay until the next call.
void functions_set_rules(const FileRule *rules, size_t count);

int role_of_code(PyObject *code);

/// NULL for a library's code, and once the table is full.
Function *function_of(PyObject *code);

/// NULL once the table is full.
Counter *counter_of(Function *function, int offset);

/// Before 3.12.
const uint8_t *bytecode_of(PyObject *code, size_t *size);
