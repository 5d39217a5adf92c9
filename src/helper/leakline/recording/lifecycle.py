"""Keeps a session right across fork and exit."""

from __future__ import annotations

import atexit
import os
import sys
from _thread import get_ident
from sys import _getframe
from types import ModuleType

from ..system.c_api import ctypes, python_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .session import Session

_add_pending_call = python_function("Py_AddPendingCall", 2)
_AFTER_ALL_OTHERS = -1000
_is_true = python_function("PyObject_IsTrue", 1)


def follow_lifecycle(session: Session) -> None:
    # Registered before the program's handlers, so it runs after them.
    atexit.register(session.finish)
    if hasattr(os, "register_at_fork"):
        fork = _ForkHandlers(session)
        os.register_at_fork(before=fork.before, after_in_parent=fork.in_parent, after_in_child=fork.in_child)


class _ForkHandlers:
    """Python 3.12 and later warn when a process with two threads forks, so ours stops meanwhile."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._main_thread = get_ident()
        self._depth_of_fork = 0
        self._knows_multiprocessing = False

    def before(self) -> None:
        self._session.thread.stop()
        self._session.own_work.lock.acquire()

    def in_child(self) -> None:
        self._main_thread = get_ident()
        self._session.restart_after_fork()
        util = sys.modules.get("multiprocessing.util")
        if not self._knows_multiprocessing and type(util) is ModuleType and "_exit_function" in util.__dict__:
            self._knows_multiprocessing = True
            util.register_after_fork(self, _ForkHandlers._finish_with_worker)

    def _finish_with_worker(self) -> None:
        """A multiprocessing worker ends by os._exit, which skips atexit but not these finalizers."""
        sys.modules["multiprocessing.util"].Finalize(None, self._session.finish, exitpriority=_AFTER_ALL_OTHERS)

    def in_parent(self) -> None:
        self._session.own_work.lock.release()
        if not self._session.recording:
            return
        if sys.version_info >= (3, 12) and get_ident() == self._main_thread and _add_pending_call:
            # Threads are counted after this handler has run, so the restart waits until fork has returned.
            self._depth_of_fork = _depth(_getframe().f_back)
            self._restart_later()
        else:
            self._session.thread.start()

    def _restart_later(self) -> None:
        # A pending call must be a C function. PyObject_IsTrue is one that leads back to `__bool__`.
        if (_add_pending_call(ctypes.cast(_is_true, ctypes.c_void_p), id(self)) or 0) & 0xFFFFFFFF:
            self._session.thread.start()

    def __bool__(self) -> bool:
        if _depth(_getframe().f_back) > self._depth_of_fork:
            self._restart_later()  # Still inside a fork handler.
        elif self._session.recording:
            self._session.thread.start()
        return False


def _depth(frame: FrameType | None) -> int:
    depth = 0
    while frame is not None:
        depth, frame = depth + 1, frame.f_back
    return depth
