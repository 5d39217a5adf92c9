from __future__ import annotations

import _signal
import _thread
from _thread import allocate_lock, get_ident, start_new_thread
from collections import deque
from itertools import repeat
from os import F_OK, access
from time import monotonic, sleep

from ..system.c_api import python_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

_set_signal_mask = getattr(_signal, "pthread_sigmask", None)
# A blocked fault signal would kill the process without its handler, such as faulthandler's.
_FAULT_SIGNALS = {getattr(_signal, name, 0) for name in ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT")}
_BLOCKED_SIGNALS = _signal.valid_signals() - _FAULT_SIGNALS
_native_id = getattr(_thread, "get_native_id", get_ident)
_thread_state = python_function("PyThreadState_Get", 0)
_enter_tracing = python_function("PyThreadState_EnterTracing", 1)


def block_signals() -> set[int] | None:
    """Blocks signals on this thread, and gives what `restore_signals` needs."""
    return _set_signal_mask(_signal.SIG_BLOCK, _BLOCKED_SIGNALS) if _set_signal_mask else None


def restore_signals(mask: set[int] | None) -> None:
    if _set_signal_mask:
        _set_signal_mask(_signal.SIG_SETMASK, mask)


class HelperThread:
    """Calls `tick` after each `rest()` seconds. It is unknown to `threading`, so nothing lists or joins it.

    It rests in C iterators, with no Python frame, and so stays out of `sys._current_frames()`.
    """

    def __init__(self, tick: Callable[[], None], rest: Callable[[], float]) -> None:
        self._tick, self._rest = tick, rest
        self.forget()

    def forget(self) -> None:
        self._wake: _thread.LockType | None = None
        self._begun, self._ended = allocate_lock(), allocate_lock()
        self._native_id = 0
        self.ident: int | None = None

    def start(self) -> None:
        if self._wake is not None:
            return
        wake, begun, ended = allocate_lock(), allocate_lock(), allocate_lock()
        for lock in (wake, begun, ended):
            lock.acquire()
        # The thread inherits the mask. Without it, a signal that the program has blocked would land here.
        mask = block_signals()
        self._wake, self._begun, self._ended = wake, begun, ended
        try:
            start_new_thread(deque, (map(wake.acquire, repeat(True), self._rests(wake, begun, ended)), 0))
        except RuntimeError:
            self._wake = None  # Out of threads, or shutting down. Loop boundaries still take samples.
        finally:
            restore_signals(mask)

    def wait_until_begun(self) -> None:
        """A new thread frees a raw block before it has the GIL, and Python swaps that allocator as its start-up ends.

        With the debug allocators of `-X dev`, the two at once abort the process.
        """
        if self._wake is not None:
            self._begun.acquire(timeout=2)

    def stop(self) -> None:
        """Waits until the operating system no longer counts the thread, as `os.fork` would."""
        wake, self._wake = self._wake, None
        if wake is None:
            return
        wake.release()
        if get_ident() == self.ident or not self._ended.acquire(timeout=2):
            return
        deadline = monotonic() + 0.2
        sleep(0)
        while access(f"/proc/self/task/{self._native_id}", F_OK) and monotonic() < deadline:
            sleep(0.0001)

    def _rests(self, wake: _thread.LockType, begun: _thread.LockType, ended: _thread.LockType) -> Iterator[float]:
        """Works between the rests that it yields."""
        self.ident, self._native_id = get_ident(), _native_id()
        if _enter_tracing:
            # Tracers and profilers that the program sets on all threads then skip this one.
            _enter_tracing(_thread_state())
        begun.release()
        try:
            while self._wake is wake:
                yield self._rest()
                if self._wake is wake:
                    self._tick()
        finally:
            self.ident = None
            ended.release()
