// What a call, a backward jump, a line and a frame's end mean, whichever hook reports them. All need the GIL.
#pragma once
#include "functions.h"

typedef enum {
  /// A signal's handler raised while the helper ran, and the program must get that exception.
  EVENT_RAISED = -1,
  EVENT_SEEN,
  /// This place need not report again.
  EVENT_NEEDLESS,
} EventResult;

/// The first argument of `counting.ring`.
typedef enum { RING_ALARM, RING_BOUNDARY, RING_LEFT, RING_RAISED } RingReason;

typedef struct {
  /// The helper's `ring(reason, counter or watches, code)`. NULL once counting has stopped.
  PyObject *ring;
  /// Before 3.12: the debugger's `on_line(frame)`, which says whether it wants more of that frame.
  PyObject *on_line;
  /// Alarms of a lower rank stay silent.
  int lowest_rank;
  /// For the debugger's steps.
  bool rings_at_each_boundary;
} Counting;
extern Counting counting;

/// Changes whenever a frame that is already running may need tracing.
extern unsigned tracing_era;

/// `caller` is the frame beneath the new one, if any. Without `sees_loops`, the thread's loops are going uncounted.
EventResult count_call(Function *function, PyObject *code, PyFrame *caller, bool sees_loops);
EventResult count_jump(Function *function, PyObject *code, int target);

enum { MOST_WATCHES = 64 };

/// Rings once `frame` reaches a line outside these, or ends. With no function it only clears the slot.
void watch_frame(int slot, Function *function, PyFrame *frame, int first_line, int last_line);
EventResult check_line(Function *function, PyObject *code, PyFrame *frame, int line);
EventResult check_end(Function *function, PyObject *code, PyFrame *frame, bool by_exception);

bool has_room_for_helper(void);
/// Takes what a call of the helper gave, and drops an error that only says that it could not run.
EventResult helper_returned(PyObject *result);
