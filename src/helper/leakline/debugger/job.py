from __future__ import annotations

from _thread import allocate_lock, get_ident

from ..system.c_api import python_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..engines.engine import Engine

_raise_in_thread = python_function("PyThreadState_SetAsyncExc", 2)


class Refusal(Exception):
    """Its text is a whole sentence for the user."""


class _Cancelled(BaseException):
    pass


class Job:
    """Work that runs the program's code. It may never return, so it stays off the helper's thread."""

    def __init__(
        self, engine: Engine, emit: Callable[[dict[str, Any]], None], number: int, work: Callable[[], dict[str, Any]]
    ) -> None:
        self._engine, self._emit, self._number = engine, emit, number
        self._work: Callable[[], dict[str, Any]] | None = work
        self._lock = allocate_lock()
        self.thread: int | None = None
        self._is_running = self.is_done = False

    def run(self) -> None:
        answer: dict[str, Any]
        self._engine.mute()
        try:
            answer = {"result": self._run_until_cancelled()}
        except _Cancelled:
            return
        except BaseException as error:  # `exit()` in the console must not end the program.
            answer = {"error": describe_error(error)}
        finally:
            self._is_running, self.is_done = False, True
            self._engine.unmute()
        self._emit({"event": "answered", "job": self._number, **answer})

    def cancel(self) -> None:
        with self._lock:
            self._work = None
            if self._is_running and _raise_in_thread:
                _raise_in_thread(self.thread, id(_Cancelled))

    def _run_until_cancelled(self) -> dict[str, Any]:
        try:
            with self._lock:
                work, self._work = self._work, None
                self.thread, self._is_running = get_ident(), True
            if work is None:
                raise _Cancelled
            return work()
        finally:
            with self._lock:
                self._is_running = False
            # A cancellation that is on its way lands at a loop's end, here rather than in the program.
            # Withdrawing it would leave Python 3.11 waiting for it for ever.
            for _ in range(2):
                pass


def describe_error(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    if type(error) is Refusal:
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
