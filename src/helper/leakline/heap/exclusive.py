"""Keeps the program's other threads waiting while we hold references to its objects.

A thread that ran meanwhile would see its objects die late, or fail to resize a tuple that it is building. A waiting
thread asks for the GIL when a whole switch interval has passed with no change of hands, so the interval is made long.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from sys import _current_frames, getswitchinterval, setswitchinterval
from time import monotonic, sleep

from ..system.c_api import ctypes
from .budget import LONGEST_STRETCH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

_ATTEMPTS = 5
_TIME_TO_WAKE = 0.01
#: The most important paths are described even after the budget is spent.
_TIME_TO_FINISH = 2.0

if sys.platform == "linux":
    from resource import RUSAGE_THREAD, getrusage

    def _times_preempted() -> int:
        return getrusage(RUSAGE_THREAD).ru_nivcsw

    _usleep = ctypes.PyDLL(None).usleep if ctypes is not None else None

    def _nap_with_gil() -> None:
        if _usleep is not None:
            _usleep(500)

else:

    def _nap_with_gil() -> None:
        pass

    def _times_preempted() -> int:
        return 0


class OtherThreadsWaiting:
    """Holds for a budget of `seconds`, as long as the body makes no call that releases the GIL."""

    def __init__(self, seconds: float, own_thread: int | None = None) -> None:
        self._own_thread = own_thread
        self._long_interval = seconds * LONGEST_STRETCH + _TIME_TO_FINISH

    def __enter__(self) -> None:
        # It is kept in whole microseconds, rounded down.
        self._interval = getswitchinterval() + 1e-7
        # The helper's thread may well get its turn: it then waits for the session's lock, or goes back to sleep.
        if not _current_frames().keys() - {get_ident(), self._own_thread}:
            setswitchinterval(self._long_interval)
            return
        # A wait that begins after we take the GIL but before the interval changes would win the GIL for all of it.
        for _ in range(_ATTEMPTS):
            setswitchinterval(self._interval)
            preempted = _times_preempted()
            sleep(0.0002)
            setswitchinterval(self._long_interval)
            if _times_preempted() == preempted:
                break
        # If one began all the same, it runs out here, while we hold nothing.
        end = monotonic() + min(self._interval, 0.02) + _TIME_TO_WAKE
        while monotonic() < end:
            # Spinning would keep it from the core that it needs on a busy machine.
            _nap_with_gil()

    def __exit__(self, _kind: object, _error: object, traceback: TracebackType | None) -> None:
        # The frames that an error has left still refer to the program's objects. The first is our caller's, and runs.
        while traceback is not None and (traceback := traceback.tb_next) is not None:
            traceback.tb_frame.clear()
        setswitchinterval(self._interval)
        # Threads that wait under the long interval look at it again only when the GIL is released.
        sleep(0)
