from __future__ import annotations

from _thread import RLock, get_ident
from time import monotonic, sleep

from ..recording.launcher_watch import LauncherWatch
from .breakpoints import Breakpoints
from .evaluation import holds_in
from .history import History
from .job import Job, Refusal, describe_error
from .memory_watch import MemoryWatch
from .stepping import Step
from .stop import Stop
from .threads import ThreadNumbers, Threads
from .view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    from ..phases.loop import Loop
    from ..recording.session import Session
    from ..recording.stillness import StandingStill
    from .breakpoints import Breakpoint

    Message = dict[str, Any]

#: While the user clicks about, requests are answered sooner than the helper's thread would come round.
_ATTENTIVE_SECONDS, _ATTENTIVE_INTERVAL = 0.2, 0.003


class Debugger:
    """Decides when the program stops and goes on. Any thread may ask for a stop; the helper's thread manages it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.is_configured = self._wants_entry = self._is_ending = False
        self._launcher = LauncherWatch(session.config)
        self._breakpoints = Breakpoints()
        self._memory = MemoryWatch(session)
        self._numbers = ThreadNumbers()
        self._history = History(session)
        self._lock = RLock()
        self._step: Step | None = None
        self._stop: Stop | None = None
        #: All that refers to the program's objects hangs from the view, and goes with it.
        self._view: View | None = None
        self._stillness: StandingStill | None = None
        self._attentive_until = 0.0
        self._commands: dict[str, Callable[[Message], Message | None]] = {
            "configure": self._configure,
            "pause": self._pause,
            "continue": lambda _: self._resume(),
            "step": self._start_step,
            "job": self._start_job,
            "threads": lambda _: {"threads": self._current_view().threads.describe()},
            "stack": lambda request: {"frames": self._current_view().threads.stack(request["thread"])},
            "scopes": lambda request: {"scopes": self._current_view().scopes(request["frame"])},
            "children": lambda request: {"rows": self._current_view().children(request)},
            "lookUp": lambda request: self._current_view().look_up(request),
            "why": lambda request: self._current_view().why(request["object"]),
            "snapshot": self._take_snapshot,
        }
        session.control.handlers["debug"] = self._handle
        for command in ("inspect", "finish"):
            session.control.handlers[command] = self._after_letting_go(session.control.handlers[command])
        session.pollers.append(self._poll)

    def detach_after_fork(self) -> None:
        """The child is recorded, but nobody would ever let it go on from a stop."""
        if self._poll in self._session.pollers:
            self._session.pollers.remove(self._poll)
        self._lock = RLock()
        if self._stop is not None:
            self._stop.is_over = True
        self._breakpoints, self._stop, self._view, self._wants_entry = Breakpoints(), None, None, False
        self._set_step(None)
        self._watch_lines()

    def _after_letting_go(self, handler: Callable[[Message], Message]) -> Callable[[Message], Message]:
        """An inspection would take the debugger for a holder."""

        def handle(request: Message) -> Message:
            if self._view is not None:
                self._view.let_go()
            self._is_ending |= request["command"] == "finish"
            return handler(request)

        return handle

    def _handle(self, request: Message) -> Message:
        self._attentive_until = monotonic() + _ATTENTIVE_SECONDS
        try:
            return self._commands[request["action"]](request) or {}
        except Refusal as refusal:
            return {"refusal": str(refusal)}

    def _configure(self, request: Message) -> None:
        self._breakpoints.replace(request["breakpoints"])
        self._memory.configure(request)
        if not self.is_configured:
            self.is_configured, self._wants_entry = True, request["stopOnEntry"]
        self._watch_lines()

    def _pause(self, _request: Message) -> None:
        self._ask_to_stop("pause")

    def _take_snapshot(self, _request: Message) -> Message:
        if self._view is not None:
            self._view.forget_walk()
        return self._history.take_snapshot()

    def _current_view(self) -> View:
        if self._view is None:
            raise Refusal("The program is running. Pause it first (F6).")
        return self._view

    # On the program's threads

    def _watch_lines(self) -> None:
        with self._lock:
            is_wanted = self._stop is not None or self._wants_entry or self._breakpoints
            self._session.hooks.watch_lines(self._wants if is_wanted else None, self._on_line)

    def _wants(self, code: CodeType) -> bool:
        if self._stop is not None or self._wants_entry:
            return not self._session.files.is_own(code.co_filename)
        return self._breakpoints.are_in(code)

    def _on_line(self, frame: FrameType, line: int) -> None:
        try:
            entered = self._breakpoints.entered(frame, line)
            if (entered or self._stop is not None or self._wants_entry) and not self._is_called_by_helper(frame):
                self._session.engine.mute()
                try:
                    self._stop_if_due(frame, self._hit(frame, entered))
                finally:
                    self._session.engine.unmute()
        except RecursionError:
            pass  # The program is near its limit, and we must not be what takes it over.
        except BaseException as error:
            # Ctrl-C or Stop. With our frames in its traceback it would read as a crash of ours.
            while error.__traceback__ and self._session.files.is_own(error.__traceback__.tb_frame.f_code.co_filename):
                error.__traceback__ = error.__traceback__.tb_next
            raise

    def _is_called_by_helper(self, top: FrameType) -> bool:
        """Such code may hold the session's lock, or be the console's."""
        frame: FrameType | None = top
        while frame is not None and not self._session.files.is_own(frame.f_code.co_filename):
            frame = frame.f_back
        return frame is not None

    def _hit(self, frame: FrameType, entered: list[Breakpoint]) -> tuple[str, Message] | None:
        """The reason and the details of a stop at these breakpoints, if they ask for one."""
        hit: list[int] = []
        for breakpoint in entered:
            try:
                if (not breakpoint.condition or holds_in(frame, breakpoint.condition)) and breakpoint.count_hit():
                    hit.append(breakpoint.id)
            except Exception as error:
                return "breakpoint", {"breakpoints": [breakpoint.id], "conditionError": describe_error(error)}
        step = self._step
        again = [breakpoint.id for breakpoint in entered if step and breakpoint.id in step.breakpoints]
        if again or hit:
            return "step" if again else "breakpoint", {"breakpoints": again or hit}
        return None

    def _stop_if_due(self, frame: FrameType, hit: tuple[str, Message] | None) -> None:
        if self._wants_entry and self._is_first_line(frame):
            self._wants_entry = False
            self._ask_to_stop("entry", get_ident())
        while self._session.recording:
            with self._lock:
                stop = self._ask_to_stop(hit[0], get_ident()) if hit else self._stop
                # A hit during another thread's stop keeps its turn.
                if hit and stop and stop.thread in (None, get_ident()) and not stop.is_announced:
                    stop.thread, stop.details, hit = get_ident(), {**stop.details, **hit[1]}, None
            if stop is None:
                return
            stop.wait(self._stop_can_last)

    def _stop_can_last(self) -> bool:
        """A program that is being ended must not run the line that it stands at. One whose recording failed goes on."""
        if not self._session.recording and self._launcher.has_gone():
            self._launcher.end_process()
        return self._session.recording or self._is_ending

    def _is_first_line(self, frame: FrameType) -> bool:
        path = frame.f_code.co_filename
        return self._session.files.is_user(path) or (frame.f_globals.get("__name__") == "__main__" and path[:1] != "<")

    def _on_boundary(self, loop: Loop, frame: FrameType) -> None:
        step = self._step
        if step is not None and not self._is_called_by_helper(frame) and step.ends_at(loop):
            done = loop.count - (loop.kind == "function")
            self._ask_to_stop("step", get_ident(), {"loop": {"file": loop.file, "line": loop.line, "iterations": done}})

    def _ask_to_stop(self, reason: str, thread: int | None = None, details: Message | None = None) -> Stop:
        with self._lock:
            if self._stop is None:
                self._stop, self._wants_entry = Stop(reason, thread, details or {}), False
                self._set_step(None)
                self._watch_lines()
            return self._stop

    def _set_step(self, step: Step | None) -> None:
        """A listener makes every boundary slow, so there is one only during a step."""
        loops = self._session.loops
        others = [listener for listener in loops.listeners if listener != self._on_boundary]
        self._step, loops.listeners = step, [*others, self._on_boundary] if step else others

    # On the helper's thread

    def _poll(self) -> None:
        if self._stop is None and self._session.recording:
            step = self._step
            cause = ("step", {}) if step and step.is_out_of_time() else self._memory.poll()
            if cause:
                self._ask_to_stop(cause[0], None, cause[1])
        if self._stop is not None and self._view is None and self._session.recording:
            self._announce(self._stop)
        while self._view is not None and self._session.recording and monotonic() < self._attentive_until:
            sleep(_ATTENTIVE_INTERVAL)
            self._session.control.serve()
        if self._stop is not None and (self._stop.is_broken or not self._stop_can_last()):
            self._resume()
            self._session.control.emit({"event": "continued"})

    def _announce(self, stop: Stop) -> None:
        session = self._session
        self._stillness = session.standing_still()
        self._stillness.__enter__()
        session.inspection_residue.__enter__()
        threads = Threads(session, stop, self._numbers)
        with self._lock:
            stop.is_announced = True
        self._view = View(session, threads, self._history, self._memory)
        with session.lock:
            session.recorder.write("mark", {"kind": "stop", "label": f"Stop {self._history.stops}: {stop.reason}"})
        session.control.emit({"event": "stopped", "reason": stop.reason, "thread": threads.focus(), **stop.details})
        self._attentive_until = monotonic() + _ATTENTIVE_SECONDS

    def _start_step(self, request: Message) -> None:
        threads = self._current_view().threads
        hit = self._stop.details.get("breakpoints", []) if self._stop else []
        step = Step(self._session, request["loop"], threads.frames_of(threads.focus()), self._breakpoints.among(hit))
        del threads
        self._resume(step)

    def _start_job(self, request: Message) -> None:
        thread, work = self._current_view().job(request)
        if self._stop is not None:
            self._stop.run(Job(self._session, request["job"], work), thread)

    def _resume(self, step: Step | None = None) -> None:
        view, self._view = self._view, None
        if view is not None and self._stop is not None:
            self._stop.cancel_jobs()
            view.close(may_walk=self._session.recording and self._stop.reason != "limit" and not self._stop.is_broken)
            self._memory.restart()
        if self._stillness is not None:
            self._session.inspection_residue.__exit__()
            self._stillness.__exit__()
            self._stillness = None
        self._session.loops.poll()
        with self._lock:
            stop, self._stop = self._stop, None
            self._set_step(step)
            self._watch_lines()
        if stop is not None:
            stop.end()
