// Python 3.8 to 3.11: a frame evaluation function (PEP 523) sees every call on every thread, and switches a C trace
// function on for just those frames whose loops are counted. Libraries run untraced, and `sys.gettrace()` stays None.
#pragma once
#include "events.h"

bool frame_hook_install(void);
void frame_hook_remove(void);

/// After `counting.on_line` has changed: every running frame reports its next line.
void frame_hook_trace_all_threads(void);
/// For a recording that began late. A loop that waits on a call made before then is missed, so call it now and then.
void frame_hook_trace_running_loops(void);
