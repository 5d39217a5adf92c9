// CPython as the tracer sees it: the functions it calls and the fields it reads. One binary serves every version.
#pragma once
#include "system.h"

typedef struct PyObject PyObject;
typedef struct PyThread PyThread;
typedef struct PyFrame PyFrame;
typedef void (*Destructor)(PyObject *);
typedef int (*ReferenceTracer)(PyObject *, int event, void *);

/// PyMemAllocatorEx.
typedef struct {
  void *context;
  void *(*malloc)(void *context, size_t size);
  void *(*calloc)(void *context, size_t count, size_t size);
  void *(*realloc)(void *context, void *block, size_t size);
  void (*free)(void *context, void *block);
} Allocator;

/// PyObjectArenaAllocator.
typedef struct {
  void *context;
  void *(*alloc)(void *context, size_t size);
  void (*free)(void *context, void *arena, size_t size);
} ArenaAllocator;

/// Offsets that differ between versions, for 64-bit release builds with a GIL.
typedef struct {
  size_t thread_frame, cframe_frame;
  size_t frame_previous, frame_code, frame_instruction, frame_owner;
  size_t code_file, code_name, code_first_line, code_lines, code_first_traceable, code_instructions, code_flags, code_cells;
  size_t ascii_header, compact_header;
} Layout;

enum { OLDEST_MINOR = 8 };

// From offsetof in each version's headers. The self-check tries them on the interpreter before any program depends on them.
static const Layout layouts[] = {
    //  thread     frame              code                                   string
    {24, 0, /**/ 24, 32, 104, 0, /**/ 104, 112, 40, 120, 0, 0, 36, 88, /**/ 48, 72},     // 3.8
    {24, 0, /**/ 24, 32, 104, 0, /**/ 104, 112, 40, 120, 0, 0, 36, 88, /**/ 48, 72},     // 3.9
    {24, 0, /**/ 24, 32, 96, 0, /**/ 104, 112, 40, 120, 0, 0, 36, 88, /**/ 48, 72},      // 3.10
    {56, 8, /**/ 48, 32, 56, 69, /**/ 112, 120, 72, 136, 168, 184, 48, 88, /**/ 48, 72}, // 3.11
    {56, 0, /**/ 8, 0, 56, 70, /**/ 112, 120, 68, 136, 176, 192, 48, 84, /**/ 40, 56},   // 3.12
    {72, 0, /**/ 8, 0, 56, 70, /**/ 112, 120, 68, 136, 184, 200, 48, 84, /**/ 40, 56},   // 3.13
    {72, 0, /**/ 8, 0, 56, 74, /**/ 112, 120, 68, 136, 192, 208, 48, 84, /**/ 40, 56},   // 3.14
    {72, 0, /**/ 8, 0, 56, 74, /**/ 112, 120, 68, 136, 192, 208, 48, 84, /**/ 40, 56},   // 3.15
};

/// Calls `function(minor, ...)` with a constant, so that its offsets are compiled in. Versions whose frames are walked
/// alike share one.
#define FOR_THIS_PYTHON(function, ...)                                                                                 \
  (python.minor >= 14   ? function(14, __VA_ARGS__)                                                                    \
   : python.minor == 13 ? function(13, __VA_ARGS__)                                                                    \
   : python.minor == 12 ? function(12, __VA_ARGS__)                                                                    \
   : python.minor == 11 ? function(11, __VA_ARGS__)                                                                    \
   : python.minor == 10 ? function(10, __VA_ARGS__)                                                                    \
                        : function(8, __VA_ARGS__))

/// Offsets that are the same in all of them.
enum {
  OBJECT_TYPE = 8,
  OBJECT_LENGTH = 16,
  BYTES_DATA = 32,
  STRING_STATE = 32,
  THREAD_INTERPRETER = 16,
  TYPE_DEALLOC = 48,
  TYPE_FLAGS = 168,
};

typedef struct {
  /// 13 for Python 3.13.
  int minor;
  const Layout *layout;
  void *interpreter;
  PyObject *code_type, *tuple_type, *list_type, *dict_type, *float_type;
  PyThread *(*thread_with_gil)(void);
  /// The variable that it reads, or else one that is always NULL.
  PyThread *const *gil_holder;
  PyThread *(*own_thread)(void);
  int (*is_finalizing)(void);
  /// May be NULL.
  const char *(*allocator_name)(void);
  void (*get_allocator)(int domain, Allocator *);
  void (*set_allocator)(int domain, Allocator *);
  void (*get_arena_allocator)(ArenaAllocator *);
  void (*set_arena_allocator)(ArenaAllocator *);
  ReferenceTracer (*get_reference_tracer)(void **);
  int (*set_reference_tracer)(ReferenceTracer, void *);
  int (*add_pending_call)(int (*)(void *), void *);
  PyObject *(*new_float)(double);
  void (*release)(PyObject *);
  PyObject *(*modules)(void);
  PyObject *(*module_dict)(PyObject *);
  PyObject *(*dict_item)(PyObject *, const char *);
  void *(*capsule_pointer)(PyObject *, const char *);
  void (*clear_error)(void);
  int (*untrack)(unsigned domain, uintptr_t block);
} Python;
extern Python python;

/// Needs the GIL.
bool interpreter_connect(FindSymbol find, void *library, int minor);

/// With no hooks on it, such as those of `-X dev`.
bool uses_plain_pymalloc(void);

/// As `thread_with_gil`, with no call before 3.12. It may give NULL in its place.
INLINE PyThread *likely_thread_with_gil(int minor) {
  return minor < 12 ? __atomic_load_n(python.gil_holder, __ATOMIC_RELAXED) : python.thread_with_gil();
}

INLINE PyObject *type_of(const PyObject *object) { return FIELD(PyObject *, object, OBJECT_TYPE); }
INLINE bool in_traced_interpreter(PyThread *thread) {
  return FIELD(void *, thread, THREAD_INTERPRETER) == python.interpreter;
}

INLINE const Layout *layout_of(int minor) { return &layouts[minor - OLDEST_MINOR]; }

/// Before 3.11 a frame holds an index into its code. Later it holds a pointer.
INLINE bool frames_hold_indexes(int minor) { return minor < 11; }

INLINE PyFrame *innermost_frame(int minor, PyThread *thread) {
  void *frame = FIELD(void *, thread, layout_of(minor)->thread_frame);
  bool is_cframe = minor == 11 || minor == 12;
  return is_cframe ? FIELD(PyFrame *, frame, layout_of(minor)->cframe_frame) : frame;
}

INLINE PyFrame *caller_of(int minor, PyFrame *frame) { return FIELD(PyFrame *, frame, layout_of(minor)->frame_previous); }

/// A number for the instruction that a frame is at, unique while its code object lives.
INLINE uint64_t position_of(int minor, PyFrame *frame) {
  const Layout *layout = layout_of(minor);
  if (!frames_hold_indexes(minor)) return FIELD(uint64_t, frame, layout->frame_instruction);
  // An address leaves the top 16 bits free, and code objects lie over 128 bytes apart, which leaves room for the rest.
  uint64_t index = FIELD(uint32_t, frame, layout->frame_instruction);
  return FIELD(uint64_t, frame, layout->frame_code) + (index << 48 | index >> 16);
}

/// NULL for one of the interpreter's own frames.
INLINE PyObject *frame_code(int minor, PyFrame *frame) {
  enum { REFERENCE_TAGS = 3, FIRST_SHIM_OWNER = 3 };
  const Layout *layout = layout_of(minor);
  PyObject *code = (PyObject *)(FIELD(uintptr_t, frame, layout->frame_code) & ~(uintptr_t)REFERENCE_TAGS);
  if (frames_hold_indexes(minor)) return code;
  bool is_shim = FIELD(char, frame, layout->frame_owner) >= FIRST_SHIM_OWNER;
  return is_shim || !code || type_of(code) != python.code_type ? NULL : code;
}

/// A generator can be resumed from elsewhere, so the callers of one call can change.
enum { CAN_SUSPEND = 0x20 | 0x80 | 0x200 };

/// Whether each entry into this frame's code allocates before it calls anything: a cell, or the dict for `**kwargs`,
/// whose free list is kept empty before 3.14.
INLINE bool allocates_on_entry(int minor, PyFrame *frame) {
  enum { TAKES_KEYWORDS = 0x8 };
  PyObject *code = frame_code(minor, frame);
  if (!code) return false;
  const Layout *layout = layout_of(minor);
  int flags = FIELD(int, code, layout->code_flags);
  bool has_cells = frames_hold_indexes(minor) ? FIELD(size_t, FIELD(PyObject *, code, layout->code_cells), OBJECT_LENGTH) != 0
                                              : FIELD(int, code, layout->code_cells) != 0;
  return !(flags & CAN_SUSPEND) && (has_cells || (minor < 14 && flags & TAKES_KEYWORDS));
}

// Before 3.11 each call sets its frame's `f_trace_lines` to 1, and all that read it ask only whether it is zero. So
// another true value tells a call that has been seen from a later one at the same address.
enum { UNMARKED = 1, MARKED = 3 };

INLINE bool can_mark_calls(int minor) { return minor < 11; }
INLINE char *mark_of(int minor, PyFrame *frame) { return &FIELD(char, frame, minor == 10 ? 84 : 88); }

/// False where it cannot be marked. It needs the GIL.
INLINE bool mark_call(int minor, PyFrame *frame) {
  char *mark = mark_of(minor, frame);
  if (*mark == UNMARKED && !(FIELD(int, frame_code(minor, frame), layout_of(minor)->code_flags) & CAN_SUSPEND)) *mark = MARKED;
  return *mark == MARKED;
}

/// Tracebacks leave a frame out until it has made its cells, or its generator.
enum { NOT_STARTED = INT32_MIN };

typedef struct {
  /// As `frame_code` gives it.
  PyObject *code;
  /// In bytes, or NOT_STARTED.
  int offset;
} Instruction;

INLINE Instruction instruction_of(int minor, PyFrame *frame) {
  enum { OWNED_BY_GENERATOR = 1 };
  const Layout *layout = layout_of(minor);
  PyObject *code = frame_code(minor, frame);
  if (frames_hold_indexes(minor)) return (Instruction){code, FIELD(int, frame, layout->frame_instruction) * (minor == 10 ? 2 : 1)};
  if (!code) return (Instruction){NULL, NOT_STARTED};
  int offset = FIELD(char *, frame, layout->frame_instruction) - ((char *)code + layout->code_instructions);
  bool has_started = offset >= 2 * FIELD(int, code, layout->code_first_traceable) ||
                     FIELD(char, frame, layout->frame_owner) == OWNED_BY_GENERATOR;
  return (Instruction){code, has_started ? offset : NOT_STARTED};
}

/// The start of the block that an object lives in.
INLINE uintptr_t block_of(const PyObject *object) {
  enum { MANAGED_WEAKREF = 1 << 3, MANAGED_DICT = 1 << 4, HAS_GC = 1 << 14 };
  uint32_t flags = FIELD(uint32_t, type_of(object), TYPE_FLAGS);
  bool has_preheader = python.minor >= 11 && flags & (MANAGED_WEAKREF | MANAGED_DICT);
  return (uintptr_t)object - (flags & HAS_GC ? 16 : 0) - (has_preheader ? 16 : 0);
}

/// Writes as much of a str as fits, in UTF-8 with lone surrogates kept, and gives the size.
size_t encode_string(PyObject *string, char *out, size_t room);
