from __future__ import annotations

from _thread import RLock, get_ident
from time import monotonic, sleep

from ..source.tracebacks import drop_own_frames
from .breakpoints import Breakpoints
from .evaluation import holds_in
from .job import Job, Refusal, describe_error
from .lines import LineEvents
from .memory_watch import MemoryWatch
from .stepping import Step
from .stop import Stop
from .threads import ThreadNumbers, Threads
from .variables.history import History
from .variables.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    from ..phases.interface import Counters
    from ..phases.phase import Phase
    from ..phases.tracker import PhaseTracker
    from ..recording.control import Control
    from ..recording.launcher_watch import LauncherWatch
    from ..recording.own_work import OwnWork
    from ..recording.stillness import StandingStill
    from ..system.resident import Residue
    from .breakpoints import Breakpoint
    from .memory import Memory

    Message = dict[str, Any]

#: While the user clicks about, requests are answered sooner than the helper's thread would come round.
_ATTENTIVE_SECONDS, _ATTENTIVE_INTERVAL = 0.2, 0.003


class Debugger:
    """Decides when the program stops and goes on. Any thread may ask for a stop; the helper's thread manages it."""

    def __init__(
        self,
        *,
        memory: Memory,
        phases: PhaseTracker,
        counters: Counters,
        control: Control,
        own_work: OwnWork,
        walks_residue: Residue,
        launcher: LauncherWatch,
        is_recording: Callable[[], bool],
    ) -> None:
        self._memory, self._files, self._phases, self._control = memory, memory.files, phases, control
        self._own_work, self._walks_residue = own_work, walks_residue
        self._launcher, self._is_recording = launcher, is_recording
        self.is_configured = self._wants_entry = self._is_ending = False
        self._breakpoints = Breakpoints()
        self.watch = MemoryWatch(memory, own_work.now)
        self._lines = LineEvents(counters, self._wants, self._on_line)
        self._numbers = ThreadNumbers()
        self._history = History(memory, own_work.now)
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
        control.handlers["debug"] = self._handle
        for command in ("inspect", "finish"):
            control.handlers[command] = self._after_letting_go(control.handlers[command])

    def detach_after_fork(self) -> None:
        """The child is recorded, but nobody would ever let it go on from a stop."""
        self._lock = RLock()
        if self._stop is not None:
            self._stop.is_over = True
        self._breakpoints, self._stop, self._view, self._wants_entry = Breakpoints(), None, None, False
        self._set_step(None)
        self._watch_lines()

    def leave(self) -> None:
        """The recording is over, and the program runs on."""
        self._breakpoints, self._wants_entry, self._is_ending = Breakpoints(), False, False
        self._resume()
        self._lines.close()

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
        self.watch.configure(request)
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
            self._lines.report(bool(is_wanted))

    def _wants(self, code: CodeType) -> bool:
        if self._stop is not None or self._wants_entry:
            return not self._files.is_own(code.co_filename)
        return self._breakpoints.are_in(code)

    def _on_line(self, frame: FrameType, line: int) -> None:
        try:
            entered = self._breakpoints.entered(frame, line)
            if (entered or self._stop is not None or self._wants_entry) and not self._is_called_by_helper(frame):
                self._memory.engine.mute()
                try:
                    self._stop_if_due(frame, self._hit(frame, entered))
                finally:
                    self._memory.engine.unmute()
        except RecursionError:
            pass  # The program is near its limit, and we must not be what takes it over.
        except BaseException as error:
            drop_own_frames(error, self._files)
            raise

    def _is_called_by_helper(self, top: FrameType | None) -> bool:
        """Such code may hold the session's lock, or be the console's."""
        frame = top
        while frame is not None and not self._files.is_own(frame.f_code.co_filename):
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
        while self._is_recording():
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
        if not self._is_recording() and self._launcher.has_gone():
            self._launcher.clean_up()
        return self._is_recording() or self._is_ending

    def _is_first_line(self, frame: FrameType) -> bool:
        path = frame.f_code.co_filename
        return self._files.is_user(path) or (frame.f_globals.get("__name__") == "__main__" and path[:1] != "<")

    def _on_boundary(self, phase: Phase, frame: FrameType | None) -> None:
        step = self._step
        if step is not None and not self._is_called_by_helper(frame) and step.ends_at(phase, frame):
            loop = {"file": phase.file, "line": phase.line, "iterations": phase.count}
            self._ask_to_stop("step", get_ident(), {"loop": loop})

    def _ask_to_stop(self, reason: str, thread: int | None = None, details: Message | None = None) -> Stop:
        with self._lock:
            if self._stop is None:
                self._stop, self._wants_entry = Stop(reason, thread, details or {}), False
                self._set_step(None)
                self._watch_lines()
            return self._stop

    def _set_step(self, step: Step | None) -> None:
        self._step = step
        self._phases.listen(self._on_boundary if step else None)

    # On the helper's thread

    def poll(self) -> None:
        if self._stop is None and self._is_recording():
            step = self._step
            cause = ("step", {}) if step and step.is_out_of_time() else self.watch.poll()
            if cause:
                self._ask_to_stop(cause[0], None, cause[1])
        if self._stop is not None and self._view is None and self._is_recording():
            self._announce(self._stop)
        while self._view is not None and self._is_recording() and monotonic() < self._attentive_until:
            sleep(_ATTENTIVE_INTERVAL)
            self._control.serve()
        if self._stop is not None and (self._stop.is_broken or not self._stop_can_last()):
            self._resume()
            self._control.emit({"event": "continued"})

    def _announce(self, stop: Stop) -> None:
        self._stillness = self._own_work.standing_still()
        self._stillness.__enter__()
        self._walks_residue.__enter__()
        threads = Threads(self._files, self._memory.subject().helper_thread, stop, self._numbers)
        with self._lock:
            stop.is_announced = True
        self._view = View(self._memory, threads, self._history, self.watch)
        self._memory.mark("stop", f"Stop {self._history.stops}: {stop.reason}")
        self._control.emit({"event": "stopped", "reason": stop.reason, "thread": threads.focus(), **stop.details})
        self._attentive_until = monotonic() + _ATTENTIVE_SECONDS

    def _start_step(self, request: Message) -> None:
        threads = self._current_view().threads
        hit = self._stop.details.get("breakpoints", []) if self._stop else []
        top = next(iter(threads.frames_of(threads.focus())), None)
        step = Step(self._phases, self._own_work.now, request["loop"], top, self._breakpoints.among(hit))
        del threads, top
        self._resume(step)

    def _start_job(self, request: Message) -> None:
        thread, work = self._current_view().job(request)
        if self._stop is not None:
            self._stop.run(Job(self._memory.engine, self._control.emit, request["job"], work), thread)

    def _resume(self, step: Step | None = None) -> None:
        view, self._view = self._view, None
        if view is not None and self._stop is not None:
            self._stop.cancel_jobs()
            view.close(may_walk=self._is_recording() and self._stop.reason != "limit" and not self._stop.is_broken)
            self.watch.restart()
        if self._stillness is not None:
            self._walks_residue.__exit__()
            self._stillness.__exit__()
            self._stillness = None
        with self._lock:
            stop, self._stop = self._stop, None
            self._set_step(step)
            self._watch_lines()
        if stop is not None:
            stop.end()
