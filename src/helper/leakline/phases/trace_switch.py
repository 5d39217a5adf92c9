"""Switches a thread's trace function between two modes, before Python 3.12.

CPython's C trampoline calls the global trace function for each new frame, and `frame.f_trace` for the rest.
Installed with no global function, it costs no Python call per frame and `sys.gettrace()` stays None,
while the frames that already have an `f_trace` go on reporting.
"""

from __future__ import annotations

from sys import getprofile, gettrace, settrace

from ..system.c_api import ctypes, python_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

_set_c_trace = python_function("PyEval_SetTrace", 2)
_thread_state = python_function("PyThreadState_Get", 0)


class TraceSwitch:
    def __init__(self, on_call: Callable[[FrameType, str, Any], Any]) -> None:
        self.on_call = on_call
        self._trampoline: int | None = None

    def see_new_frames(self) -> None:
        if gettrace() is None:  # A trace function of the program's own is left in place.
            settrace(self.on_call)

    def ignore_new_frames(self) -> None:
        if gettrace() is not self.on_call or _set_c_trace is None:
            return
        if self._trampoline is None:
            # From 3.8 to 3.11 the thread state has c_tracefunc two words before c_traceobj.
            words = list((ctypes.c_size_t * 16).from_address(_thread_state()))
            self._trampoline = words[words.index(id(self.on_call)) - 2] if id(self.on_call) in words else 0
        if self._trampoline:
            _set_c_trace(self._trampoline, None)

    def can_rest(self) -> bool:
        """Only from the mode that ignores new frames. A profiler of the program's would see our counting."""
        return bool(self._trampoline) and gettrace() is None and getprofile() is None

    def resume(self) -> None:
        """After a rest, unless the program has set a trace function meanwhile."""
        if gettrace() is None:
            _set_c_trace(self._trampoline, None)

    def switch_off(self) -> None:
        if gettrace() is None or gettrace() is self.on_call:
            settrace(None)
