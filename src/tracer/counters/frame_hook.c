#include "frame_hook.h"

#include "arguments.h"
#include "thread_tracing.h"

typedef PyObject *(*Evaluator)(PyThread *, PyFrame *, int throws);
typedef PyObject *(*Evaluator38)(PyFrame *, int throws);

static void *next_evaluator;
/// 3.8 has no functions for this.
static void **evaluator_field;
static void *(*get_evaluator)(void *interpreter);
static void (*set_evaluator)(void *interpreter, void *);
static void *own_evaluator;
/// Whether frames were running before the hook was installed.
static bool has_unseen_frames;

/// Each traced frame's last line event, which tells a backward jump from the next line. A set has room for several, the
/// latest first: a frame that lost its place to another thread's while it waited would miss a jump.
enum { SET_BITS = 10, FRAMES_IN_SET = 8 };
static struct LastLine {
  PyFrame *frame;
  int offset, line;
} last_lines[1 << SET_BITS][FRAMES_IN_SET];

COLD static void bring_to_front(struct LastLine *set, PyFrame *frame) {
  for (int at = 1; at < FRAMES_IN_SET && set->frame != frame; at++) {
    struct LastLine older = set[at];
    set[at] = *set;
    *set = older;
  }
}

/// For a frame that has none, the oldest of its set, to be overwritten.
INLINE struct LastLine *last_line_of(PyFrame *frame) {
  struct LastLine *set = last_lines[scramble((uintptr_t)frame) >> (64 - SET_BITS)];
  if (UNLIKELY(set->frame != frame)) bring_to_front(set, frame);
  return set;
}

static void *current_evaluator(void) { return evaluator_field ? *evaluator_field : get_evaluator(python.interpreter); }

static void replace_evaluator(void *expected, void *wanted) {
  if (current_evaluator() != expected) return;
  if (evaluator_field) *evaluator_field = wanted;
  else set_evaluator(python.interpreter, wanted);
}

/// Tracing goes on until each of its loops that has run is retired.
static bool needs_lines(const Function *function) {
  if (!function || !counting.ring) return false;
  if (function->watches) return true;
  bool has_retired_loop = false;
  for (uint16_t at = function->first_loop; at; at = counters[at].next) {
    if (counters[at].count && !counters[at].is_retired) return true;
    has_retired_loop |= counters[at].is_retired;
  }
  return function->has_loops && !has_retired_loop;
}

static bool is_returning(Instruction instruction) {
  enum { RETURN_VALUE = 83 };
  size_t size;
  return bytecode_of(instruction.code, &size)[instruction.offset] == RETURN_VALUE;
}

static EventResult on_traced_line(PyObject *frame_object, PyFrame *frame, Instruction instruction, Function *function) {
  int line = traced_line(frame_object);
  struct LastLine *last = last_line_of(frame);
  // Only a backward jump reports one line twice in a row.
  bool has_jumped = last->frame == frame && (instruction.offset <= last->offset || line == last->line);
  *last = (struct LastLine){frame, instruction.offset, line};
  EventResult result = EVENT_SEEN;
  if (function && function->watches && check_line(function, instruction.code, frame, line) == EVENT_RAISED) return EVENT_RAISED;
  if (function && has_jumped) result = count_jump(function, instruction.code, instruction.offset);
  if (result == EVENT_RAISED) return result;
  bool is_debugged = false;
  if (UNLIKELY(counting.on_line) && has_room_for_helper()) {
    PyObject *answer = counter_api.call(counting.on_line, "(O)", frame_object);
    is_debugged = answer != counter_api.none;
    if (helper_returned(answer) == EVENT_RAISED) return EVENT_RAISED;
  }
  bool may_be_needless = !function || result == EVENT_NEEDLESS || !function->has_loops || !counting.ring;
  if (may_be_needless && !is_debugged && !needs_lines(function)) set_tracing(python.thread_with_gil(), false);
  return EVENT_SEEN;
}

static int on_trace_event(PyObject *unused, PyObject *frame_object, int event, PyObject *argument) {
  enum { TRACE_CALL = 0, TRACE_LINE = 2, TRACE_RETURN = 3 };
  (void)unused;
  PyFrame *frame = frame_in_object(frame_object);
  Instruction instruction = instruction_of(python.minor, frame);
  if (event == TRACE_CALL) *last_line_of(frame) = (struct LastLine){frame, instruction.offset, -1};
  // Cython's tracing makes frames that have no instructions.
  if (instruction.offset < 0 || (event != TRACE_LINE && event != TRACE_RETURN)) return 0;
  Function *function = function_of(instruction.code);
  if (event == TRACE_LINE) return on_traced_line(frame_object, frame, instruction, function) == EVENT_RAISED ? -1 : 0;
  // A `yield` is reported as a return too.
  bool has_ended = function && function->watches && (!argument || is_returning(instruction));
  return has_ended && check_end(function, instruction.code, frame, !argument) == EVENT_RAISED ? -1 : 0;
}

/// As opposed to being resumed. On 3.11 a generator's frame first runs just to make the generator, which is no start.
INLINE bool is_starting(int minor, PyFrame *frame, PyObject *code) {
  const Layout *layout = layout_of(minor);
  if (minor < 11) return FIELD(int, frame, layout->frame_instruction) < 0;
  intptr_t index = FIELD(uint16_t *, frame, layout->frame_instruction) - (uint16_t *)((char *)code + layout->code_instructions);
  if (!(FIELD(int, code, layout->code_flags) & CAN_SUSPEND)) return true;
  return index >= 0 && index < FIELD(int, code, layout->code_first_traceable);
}

/// False if a signal's handler has raised.
static bool enter_counted_frame(PyThread *thread, PyFrame *frame, PyObject *code, Function *function, int throws) {
  if (throws || !is_starting(python.minor, frame, code)) {
    function->progress++;
    return true;
  }
  // As in a trace function, so that neither we nor the program's profiler see the helper.
  bool sees_loops = !has_own_trace_function(thread);
  begin_untraced(thread);
  EventResult result = count_call(function, code, innermost_frame(python.minor, thread), sees_loops);
  end_untraced(thread);
  return result != EVENT_RAISED;
}

static void return_to_caller(PyThread *thread, bool was_traced, unsigned era) {
  PyFrame *caller = innermost_frame(python.minor, thread);
  bool is_traced = was_traced;
  if (UNLIKELY(era != tracing_era)) {
    is_traced = caller && (counting.on_line || needs_lines(function_of(frame_code(python.minor, caller))));
  }
  set_tracing(thread, is_traced);
  if (is_traced && caller && last_line_of(caller)->frame != caller) {
    *last_line_of(caller) = (struct LastLine){caller, instruction_of(python.minor, caller).offset, -1};
  }
}

INLINE PyObject *evaluate_next(int minor, PyThread *thread, PyFrame *frame, int throws) {
  return minor == 8 ? ((Evaluator38)next_evaluator)(frame, throws) : ((Evaluator)next_evaluator)(thread, frame, throws);
}

// With any evaluation function, 3.11 takes C stack for each Python call, which it otherwise does not. A program may
// count on that, so past this depth calls go unseen. Up to it they take about 150 KiB.
INLINE bool is_too_deep_for_c_stack(PyThread *thread) {
  enum { CALLS_LEFT = 32, CALL_LIMIT = 36, MOST_CALLS = 300 };
  return FIELD(int, thread, CALL_LIMIT) - FIELD(int, thread, CALLS_LEFT) > MOST_CALLS;
}

COLD static PyObject *evaluate_unseen(PyThread *thread, PyFrame *frame, int throws) {
  bool was_installed = current_evaluator() == own_evaluator;
  replace_evaluator(own_evaluator, next_evaluator);
  bool was_traced = is_traced_by_us(thread);
  unsigned era = tracing_era;
  set_tracing(thread, counting.on_line);
  PyObject *result = evaluate_next(11, thread, frame, throws);
  if (was_installed && counting.ring) replace_evaluator(next_evaluator, own_evaluator);
  return_to_caller(thread, was_traced, era);
  return result;
}

INLINE PyObject *evaluate_counted(int minor, PyThread *thread, PyFrame *frame, int throws) {
  if (minor == 11) hand_over_arguments(thread, frame, (uintptr_t)__builtin_frame_address(0));
  if (minor == 11 && UNLIKELY(is_too_deep_for_c_stack(thread))) return evaluate_unseen(thread, frame, throws);
  if (UNLIKELY(is_in_trace_function(thread))) return evaluate_next(minor, thread, frame, throws);
  PyObject *code = frame_code(minor, frame);
  Function *function = function_of(code);
  unsigned era = tracing_era;
  bool was_traced = is_traced_by_us(thread);
  // The caller may be in a loop that began unseen, and is then traced from this call's return.
  if (function && !was_traced && UNLIKELY(has_unseen_frames)) era--;
  if (function && !enter_counted_frame(thread, frame, code, function, throws)) throws = 1;
  bool is_traced = UNLIKELY(counting.on_line) || (function && needs_lines(function));
  if (is_traced != was_traced) set_tracing(thread, is_traced);
  PyObject *result = evaluate_next(minor, thread, frame, throws);
  if (was_traced || is_traced || UNLIKELY(era != tracing_era)) return_to_caller(thread, was_traced, era);
  return result;
}

static PyObject *evaluate_38(PyFrame *frame, int throws) { return evaluate_counted(8, python.thread_with_gil(), frame, throws); }
static PyObject *evaluate_39(PyThread *thread, PyFrame *frame, int throws) { return evaluate_counted(9, thread, frame, throws); }
static PyObject *evaluate_310(PyThread *thread, PyFrame *frame, int throws) { return evaluate_counted(10, thread, frame, throws); }
static PyObject *evaluate_311(PyThread *thread, PyFrame *frame, int throws) { return evaluate_counted(11, thread, frame, throws); }

static void **find_evaluator_field(void) {
  enum { MOST_WORDS = 128 };
  void **words = python.interpreter, *usual = counter_api.find(counter_api.library, "_PyEval_EvalFrameDefault");
  for (size_t at = 0; usual && at < MOST_WORDS; at++) {
    if (words[at] == usual) return &words[at];
  }
  return NULL;
}

bool frame_hook_install(void) {
  void *evaluators[] = {evaluate_38, evaluate_39, evaluate_310, evaluate_311};
  get_evaluator = counter_api.find(counter_api.library, "_PyInterpreterState_GetEvalFrameFunc");
  set_evaluator = counter_api.find(counter_api.library, "_PyInterpreterState_SetEvalFrameFunc");
  if (python.minor == 8) evaluator_field = find_evaluator_field();
  if (!(evaluator_field || (get_evaluator && set_evaluator)) || !thread_tracing_connect(on_trace_event)) return false;
  own_evaluator = evaluators[python.minor - OLDEST_MINOR];
  next_evaluator = current_evaluator();
  replace_evaluator(next_evaluator, own_evaluator);
  return true;
}

void frame_hook_remove(void) {
  if (own_evaluator) replace_evaluator(own_evaluator, next_evaluator);
  tracing_era++;
}

static void trace_threads(bool only_in_loops) {
  PyThread *(*first_thread)(void *) = counter_api.find(counter_api.library, "PyInterpreterState_ThreadHead");
  PyThread *(*next_thread)(PyThread *) = counter_api.find(counter_api.library, "PyThreadState_Next");
  tracing_era++;
  for (PyThread *thread = first_thread(python.interpreter); thread; thread = next_thread(thread)) {
    PyFrame *frame = innermost_frame(python.minor, thread);
    if (frame && (only_in_loops ? needs_lines(function_of(frame_code(python.minor, frame))) : !!counting.on_line))
      set_tracing(thread, true);
  }
}

void frame_hook_trace_all_threads(void) { trace_threads(false); }

void frame_hook_trace_running_loops(void) {
  has_unseen_frames = true;
  trace_threads(true);
}
