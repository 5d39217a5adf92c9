"""Keeps a collection from starting in our code: it would run the program's finalizers early, or on our thread.

The program's threads run meanwhile, and may read, save or set `gc.isenabled()` and the thresholds. So the hold
touches neither, and lowers the count of new objects that the collector compares with its threshold.
"""

from __future__ import annotations

import sys
from _thread import RLock
from gc import get_count, get_threshold, set_threshold

from .c_api import ctypes, python_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FAR_BELOW = -(1 << 28)
_MARKER = 0x5EED1EAF
_INTS_TO_SEARCH = 4096


def _find_young_count() -> Any:
    """The C int that follows the youngest generation's threshold, or None."""
    get_interpreter = python_function("PyInterpreterState_Get", 0)
    if ctypes is None or (get_interpreter is None and sys.version_info >= (3, 9)):
        return None
    state = (
        get_interpreter() if get_interpreter else ctypes.addressof(ctypes.c_int.in_dll(ctypes.pythonapi, "_PyRuntime"))
    )
    ints, threshold = (ctypes.c_int * _INTS_TO_SEARCH).from_address(state), get_threshold()[0]
    set_threshold(_MARKER)
    try:
        # One at a time, so that nothing beyond the collector's state is read.
        at = next((at for at in range(_INTS_TO_SEARCH - 1) if ints[at] == _MARKER), None)
        count = None if at is None else ctypes.c_int.from_address(state + 4 * (at + 1))
        return count if count is not None and abs(get_count()[0] - count.value) <= 2 else None
    finally:
        set_threshold(threshold)


class CollectorHold:
    def __init__(self) -> None:
        self._count = _find_young_count()
        self._lock = RLock()
        self._holders = 0
        #: The count from before the hold; or the threshold, where the count cannot be reached.
        self._saved = 0

    def restart_after_fork(self) -> None:
        """The threads that held it did not come along."""
        if self._holders:
            self._release()
        self._lock, self._holders = RLock(), 0

    # No `with` here: it makes a bound method, and that one allocation could itself start a collection.
    def begin(self) -> None:
        self._lock.acquire()
        try:
            self._holders += 1
            if self._count is not None:
                if self._count.value >= 0:
                    self._saved, self._count.value = self._count.value, _FAR_BELOW
            elif self._holders == 1:
                self._saved = get_threshold()[0]
                set_threshold(0)
        finally:
            self._lock.release()

    def end(self) -> None:
        self._lock.acquire()
        try:
            self._holders -= 1
            if self._holders == 0:
                self._release()
        finally:
            self._lock.release()

    def _release(self) -> None:
        if self._count is None:
            if get_threshold()[0] == 0:
                set_threshold(self._saved)
        elif self._count.value < 0:  # Otherwise the program has run a collection, which starts the count anew.
            self._count.value = self._saved
