"""Keeps a session right across fork and exit."""

from __future__ import annotations

import atexit
import os
import sys
from _thread import get_ident
from _weakref import proxy
from sys import _getframe
from types import ModuleType

from ..system.c_api import ctypes, python_function
from ..system.main_thread import main_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .session import Session

_add_pending_call = python_function("Py_AddPendingCall", 2)
_AFTER_ALL_OTHERS = -1000
_is_true = python_function("PyObject_IsTrue", 1)


def follow_lifecycle(session: Session) -> None:
    _lifecycle.follow(session)


class _Lifecycle:
    """One serves every session of the process, since a fork handler cannot be removed.

    Python 3.12 and later warn when a process with two threads forks, so ours stops meanwhile.
    """

    def __init__(self) -> None:
        self._session: Session | None = None
        #: By the thread that is forking. A recording may begin or end meanwhile.
        self._paused: dict[int, Session] = {}
        self._main_thread = self._depth_of_fork = 0
        self._knows_multiprocessing = False

    def follow(self, session: Session) -> None:
        if not self._main_thread:
            # Registered before the program's handlers, so it runs after them. Through a proxy, since before 3.10 a walk
            # can enter atexit's table, and would take all that is ours for the program's.
            self._at_exit = self._finish
            atexit.register(proxy(self._at_exit))
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(before=self._before, after_in_parent=self._in_parent, after_in_child=self._in_child)
        self._session, self._main_thread = session, main_thread()
        if session.config.is_guest:
            session.stop_listeners.append(self._let_go)

    def _let_go(self) -> None:
        self._session = None

    def _finish(self) -> None:
        session = self._session
        if session is not None:
            session.finish()

    def _before(self) -> None:
        session = self._session
        if session is not None:
            session.thread.stop()
            session.own_work.lock.acquire()
            self._paused[get_ident()] = session

    def _in_child(self) -> None:
        self._main_thread = get_ident()
        session, self._paused = self._paused.get(get_ident()), {}
        if session is None:
            return
        session.restart_after_fork()
        util = sys.modules.get("multiprocessing.util")
        if not self._knows_multiprocessing and type(util) is ModuleType and "_exit_function" in util.__dict__:
            self._knows_multiprocessing = True
            util.register_after_fork(self, _Lifecycle._finish_with_worker)

    def _finish_with_worker(self) -> None:
        """A multiprocessing worker ends by os._exit, which skips atexit but not these finalizers."""
        sys.modules["multiprocessing.util"].Finalize(None, self._finish, exitpriority=_AFTER_ALL_OTHERS)

    def _in_parent(self) -> None:
        session = self._paused.pop(get_ident(), None)
        if session is None:
            return
        session.own_work.lock.release()
        if session.recording and sys.version_info >= (3, 12) and get_ident() == self._main_thread and _add_pending_call:
            # Threads are counted after this handler has run, so the restart waits until fork has returned.
            self._depth_of_fork = _depth(_getframe().f_back)
            self._restart_later()
        else:
            self._restart()

    def _restart(self) -> None:
        session = self._session
        if session is not None and session.recording:
            session.thread.start()

    def _restart_later(self) -> None:
        # A pending call must be a C function. PyObject_IsTrue is one that leads back to `__bool__`.
        if (_add_pending_call(ctypes.cast(_is_true, ctypes.c_void_p), id(self)) or 0) & 0xFFFFFFFF:
            self._restart()

    def __bool__(self) -> bool:
        if _depth(_getframe().f_back) > self._depth_of_fork:
            self._restart_later()  # Still inside a fork handler.
        else:
            self._restart()
        return False


_lifecycle = _Lifecycle()


def _depth(frame: FrameType | None) -> int:
    depth = 0
    while frame is not None:
        depth, frame = depth + 1, frame.f_back
    return depth
