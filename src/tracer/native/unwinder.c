#include "unwinder.h"

#include "../hooks/linux/loaded_library.h"
#include "loader_gate.h"

void *dlsym(void *library, const char *name);

enum { UNWIND_FURTHER = 0, UNWIND_NO_FURTHER = 5 };

static struct {
  int (*backtrace)(int (*visit)(void *frame, void *data), void *data);
  uintptr_t (*next_instruction)(void *frame);
  uintptr_t (*function_start)(void *frame);
  uintptr_t (*stack_pointer)(void *frame);
} libgcc;
static AddressRange unwinder_code, tracer_code, interpreter_code;
static uintptr_t bytecode_loop;

static bool is_within(AddressRange range, uintptr_t address) { return address - range.start < range.size; }
bool is_in_unwinder(uintptr_t code) { return is_within(unwinder_code, code); }
bool is_in_interpreter(uintptr_t code) { return is_within(interpreter_code, code); }

static int visit_native_frame(void *frame, void *data) {
  NativeCalls *found = data;
  uintptr_t after_call = libgcc.next_instruction(frame);
  if (!after_call || libgcc.function_start(frame) == bytecode_loop) return UNWIND_NO_FURTHER;
  if (is_within(tracer_code, after_call)) return UNWIND_FURTHER;
  found->calls[found->count] = after_call - 1;
  found->depths[found->count] = libgcc.stack_pointer(frame);
  return ++found->count < MOST_NATIVE_FRAMES ? UNWIND_FURTHER : UNWIND_NO_FURTHER;
}

const NativeCalls *unwind_calls(void) {
  // Static, since the thread may have little stack left.
  static NativeCalls found;
  found.count = 0;
  libgcc.backtrace(visit_native_frame, &found);
  return &found;
}

// Not at the start: by now the program has loaded its libraries, and any newer libgcc_s that they need.
UnwinderState unwinder_load(void) {
  if (unwinder_code.size) return UNWINDER_READY;
  bool is_busy;
  void *library = loader_gate_load("libgcc_s.so.1", &is_busy);
  if (!library) return is_busy ? UNWINDER_NOT_YET : UNWINDER_MISSING;
  libgcc.backtrace = dlsym(library, "_Unwind_Backtrace");
  libgcc.next_instruction = dlsym(library, "_Unwind_GetIP");
  libgcc.function_start = dlsym(library, "_Unwind_GetRegionStart");
  libgcc.stack_pointer = dlsym(library, "_Unwind_GetCFA");
  if (!libgcc.backtrace || !libgcc.next_instruction || !libgcc.function_start || !libgcc.stack_pointer) return UNWINDER_MISSING;
  int (*at_fork)(void (*)(void), void (*)(void), void (*)(void), void *) = dlsym(NULL, "__register_atfork");
  if (!at_fork || at_fork(loader_gate_enter, loader_gate_leave, loader_gate_leave, NULL) != 0) return UNWINDER_MISSING;
  bytecode_loop = (uintptr_t)dlsym(NULL, "_PyEval_EvalFrameDefault");
  interpreter_code = loaded_segment_around((void *)bytecode_loop);
  tracer_code = loaded_segment_around(visit_native_frame);
  unwinder_code = loaded_segment_around(libgcc.backtrace);
  return UNWINDER_READY;
}
