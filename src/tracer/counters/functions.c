#include "functions.h"

/// Where a code object has its bytecode, before 3.11.
enum { CODE_BYTES = 48 };

CounterApi counter_api;
Function counted_functions[MOST_FUNCTIONS];
Counter counters[MOST_COUNTERS];
size_t counters_used = 1;

static size_t functions_used = 1;
static uint16_t function_places[2 * MOST_FUNCTIONS];
static const FileRule *file_rules;
static size_t file_rule_count;
/// Each is a path's hash with its role in the lowest bits. Two to a place, so that two busy files cannot take turns.
static uint64_t known_roles[1024][2];

void functions_set_rules(const FileRule *rules, size_t count) {
  file_rules = rules;
  file_rule_count = count;
  zero_bytes(known_roles, sizeof known_roles);
  if (functions_used > 1) zero_bytes(function_places, sizeof function_places);
  zero_bytes(counted_functions, functions_used * sizeof *counted_functions);
  functions_used = counters_used = 1;
}

/// Of a str or bytes, which both keep theirs in the same place.
INLINE uint64_t hash_of_text(PyObject *text) {
  enum { KEPT_HASH = 24 };
  intptr_t hash = FIELD(intptr_t, text, KEPT_HASH);
  return LIKELY(hash != -1) ? hash : counter_api.hash(text);
}

INLINE uint64_t hash_of_field(PyObject *code, size_t offset) { return hash_of_text(FIELD(PyObject *, code, offset)); }

COLD static int judge_file(PyObject *path) {
  int named = 0;
  for (const FileRule *rule = file_rules; rule < file_rules + file_rule_count; rule++) {
    bool matches = rule->place == ANYWHERE ? counter_api.find_text(path, rule->text, 0, INTPTR_MAX, 1) >= 0
                                           : counter_api.match_end(path, rule->text, 0, INTPTR_MAX, rule->place) > 0;
    if (matches && rule->place != AT_END) return named | rule->role;
    if (matches) named = FILE_IS_NAMED;
  }
  return named | FILE_IS_USERS;
}

int role_of_code(PyObject *code) {
  enum { ROLE_BITS = 3 };
  uint64_t hash = hash_of_field(code, python.layout->code_file), *pair = known_roles[(hash >> 2) % COUNT_OF(known_roles)];
  if (LIKELY((pair[0] ^ hash) <= ROLE_BITS)) return pair[0] & ROLE_BITS;
  if ((pair[1] ^ hash) <= ROLE_BITS) return pair[1] & ROLE_BITS;
  int role = judge_file(FIELD(PyObject *, code, python.layout->code_file));
  pair[1] = pair[0];
  pair[0] = (hash & ~(uint64_t)ROLE_BITS) | role;
  return role;
}

const uint8_t *bytecode_of(PyObject *code, size_t *size) {
  if (python.minor >= 11) {
    *size = 2 * FIELD(size_t, code, OBJECT_LENGTH);
    return (uint8_t *)code + python.layout->code_instructions;
  }
  PyObject *bytes = FIELD(PyObject *, code, CODE_BYTES);
  *size = FIELD(size_t, bytes, OBJECT_LENGTH);
  return (uint8_t *)bytes + BYTES_DATA;
}

/// On 3.11 an inline cache may pass for a jump, which costs only some needless tracing.
static bool jumps_back(PyObject *code) {
  enum { EXTENDED_ARG = 144, FIRST_ABSOLUTE_JUMP = 111, LAST_ABSOLUTE_JUMP = 115 };
  enum { JUMP_BACKWARD = 140, JUMP_BACKWARD_QUICK = 38, FIRST_POP_JUMP_BACKWARD = 173, LAST_POP_JUMP_BACKWARD = 176 };
  size_t size, argument = 0;
  const uint8_t *bytes = bytecode_of(code, &size);
  for (size_t at = 0; at < size; at += 2) {
    int operation = bytes[at];
    argument = (at && bytes[at - 2] == EXTENDED_ARG ? argument << 8 : 0) | bytes[at + 1];
    bool is_backward =
        python.minor == 11
            ? operation == JUMP_BACKWARD || operation == JUMP_BACKWARD_QUICK ||
                  (operation >= FIRST_POP_JUMP_BACKWARD && operation <= LAST_POP_JUMP_BACKWARD)
            : operation >= FIRST_ABSOLUTE_JUMP && operation <= LAST_ABSOLUTE_JUMP && argument << (python.minor == 10) <= at;
    if (is_backward) return true;
  }
  return false;
}

static uint16_t add_counter(int offset, uint16_t next) {
  if (counters_used == MOST_COUNTERS) return 0;
  counters[counters_used] = (Counter){.alarm = 1, .offset = offset, .next = next, .rank = RANK_WANTED};
  return counters_used++;
}

COLD static Function *add_function(PyObject *code, int role, uint64_t key, uint16_t *place) {
  enum { HAS_FAST_LOCALS = 1 };
  uint16_t calls = functions_used < MOST_FUNCTIONS ? add_counter(CALLS, 0) : 0;
  if (!calls) return NULL;
  char name[8];
  zero_bytes(name, sizeof name);
  encode_string(FIELD(PyObject *, code, python.layout->code_name), name, sizeof name);
  bool is_lambda = name[0] == '<' && name[1] == 'l' && name[2] == 'a';
  Function *function = &counted_functions[*place = functions_used++];
  function->key = key;
  function->calls = calls;
  function->is_callable = FIELD(int, code, python.layout->code_flags) & HAS_FAST_LOCALS && (name[0] != '<' || is_lambda);
  function->is_special_method = name[0] == '_' && name[1] == '_';
  function->has_loops = python.minor < 12 && jumps_back(code);
  if (role & FILE_IS_NAMED) {
    // The helper decides at the first call.
    counters[calls].counts_all_calls = true;
    counters[calls].alarm = 0;
    counters[calls].rank = RANK_DUE;
  }
  return function;
}

Function *function_of(PyObject *code) {
  int role = role_of_code(code);
  if (!role) return NULL;
  const Layout *layout = python.layout;
  uint64_t key = scramble(hash_of_field(code, layout->code_file) + FIELD(uint32_t, code, layout->code_first_line));
  key = scramble(key + hash_of_field(code, layout->code_name)) + hash_of_field(code, layout->code_lines);
  // Without columns in the line table, two comprehensions on one line would be one.
  if (python.minor < 11) key = scramble(key) + hash_of_field(code, CODE_BYTES);
  for (size_t at = scramble(key) >> 48;; at++) {
    uint16_t *place = &function_places[at % COUNT_OF(function_places)];
    if (UNLIKELY(!*place)) return add_function(code, role, key, place);
    if (LIKELY(counted_functions[*place].key == key)) return &counted_functions[*place];
  }
}

Counter *counter_of(Function *function, int offset) {
  if (offset == CALLS) return &counters[function->calls];
  for (uint16_t at = function->first_loop; at; at = counters[at].next) {
    if (counters[at].offset == offset) return &counters[at];
  }
  uint16_t added = add_counter(offset, function->first_loop);
  return added ? &counters[function->first_loop = added] : NULL;
}
