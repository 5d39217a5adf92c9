// Python 3.11 hands a call's arguments over to the new frame, so a function that drops or rebinds one frees it. With
// any frame evaluation function it keeps them on the caller's stack instead, which would raise a program's peak.
#pragma once
#include "functions.h"

/// Before `frame` starts. `c_stack` is the evaluation function's place on the C stack.
void hand_over_arguments(PyThread *thread, PyFrame *frame, uintptr_t c_stack);
