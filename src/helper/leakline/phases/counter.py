from __future__ import annotations

from time import process_time

from .catalog import LoopCatalog, runs_tests
from .loop import ESTABLISHED, CodeLoops, Loop
from .running_frames import for_each_running_frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Callable

    from ..recording.session import Session

_HOT_INNER_ITERATIONS = 100_000
_HOT_ITERATIONS_PER_SECOND = 100_000
_BRIEF_ACTIVATION_SECONDS = 0.25


class LoopCounter:
    """Decides what a loop's boundary means: a snapshot, nothing, or that the loop is not worth counting.

    The hooks do only `loop.count += 1`, and call `at_boundary` once the count reaches `loop.alarm`.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.catalog = LoopCatalog(session.files, session.config.step)
        self.listeners: list[Callable[[Loop, FrameType], None]] = []
        self.is_debugged = session.config.debugger is not None
        self.has_step = bool(session.config.step)
        self._seen: list[Loop] = []

    def loops_of(self, code: CodeType) -> CodeLoops | None:
        known = self.catalog.by_code_id.get(id(code))
        session = self._session
        if known is not None or not (self.has_step or session.files.is_user(code.co_filename) or runs_tests(code)):
            return known
        try:
            with session.standing_still():
                return self.catalog.of(code)
        except (RecursionError, MemoryError, ValueError, LookupError):
            return None  # Too deep a stack just now, or bytecode that no compiler made.

    def at_boundary(self, loop: Loop, frame: FrameType) -> None:
        try:
            self._at_boundary(loop, frame)
        except RecursionError:
            pass  # The program is near its limit; a later boundary will do.
        for listener in self.listeners:
            listener(loop, frame)

    def _at_boundary(self, loop: Loop, frame: FrameType) -> None:
        session = self._session
        session.wait_for_snapshot()
        now = session.now()
        if not loop.active:
            self._enter(loop, frame, now)
        if self._is_not_worth_counting(loop):
            loop.retired, loop.active = True, False
            return
        wait = 1.0 if self._is_overshadowed(loop) else session.pacing.wait_at(loop, now)
        if wait <= 0:
            session.snapshot(loop)
        rate = loop.count / max(now - loop.first_seen, 1e-6)
        skipped = 0 if self.listeners else min(loop.count // 8, int(rate * max(wait, 0.002) / 2))
        loop.alarm = loop.count + 1 + skipped

    def _enter(self, loop: Loop, frame: FrameType, now: float) -> None:
        if loop.activations == 0:
            loop.first_seen, loop.processor_time_at_first = now, process_time()
            self._seen.append(loop)
        loop.active, loop.entered_at = True, now
        loop.activations += 1
        enclosing = []
        outer: FrameType | None = frame
        while outer is not None:
            known = self.catalog.by_code_id.get(id(outer.f_code))
            if known is not None:
                line = loop.line if outer is frame else outer.f_lineno or 0
                enclosing += [other for other in known.loops if other is not loop and other.holds(line)]
            outer = outer.f_back
        # A loop inside one test may be the very one that leaks, so the loop over the tests overshadows none.
        loop.enclosing = [
            other for other in enclosing if other.kind != "tests" and not _is_header_comprehension(other, loop)
        ]

    def _is_overshadowed(self, loop: Loop) -> bool:
        if loop.chosen:
            return False
        if self.has_step and any(other.chosen for other in self._seen):
            return True
        return any(outer.count >= ESTABLISHED for outer in loop.enclosing)

    def overshadows_all_inside(self, loop: Loop) -> bool:
        """Whether nothing that runs within this loop needs to be seen any more."""
        is_leading = (loop.kind == "statement" or loop.retired) and loop.count >= ESTABLISHED
        return is_leading and (loop.chosen or not self.has_step)

    def _is_not_worth_counting(self, loop: Loop) -> bool:
        if loop.chosen:
            return False
        if self._is_overshadowed(loop):
            return loop.count >= 100
        # A loop inside a request handler runs again and again, but drives nothing.
        if (
            not loop.enclosing
            and loop.activations > ESTABLISHED
            and loop.busy_seconds < _BRIEF_ACTIVATION_SECONDS * loop.activations
        ):
            return True
        if loop.count < _HOT_INNER_ITERATIONS or not (loop.enclosing or loop.kind == "comprehension"):
            return False
        # In processor time, since a busy machine makes the counting no cheaper.
        return loop.count >= _HOT_ITERATIONS_PER_SECOND * (process_time() - loop.processor_time_at_first)

    def at_line(self, known: CodeLoops, line: int) -> None:
        """A frame has reached a line, which ends the loops that do not hold it."""
        for loop in known.loops:
            if loop.active and not loop.holds(line):
                self._leave(loop, at_boundary=True)

    def at_frame_end(self, known: CodeLoops, by_exception: bool) -> None:
        for loop in known.loops:
            if loop.active:
                self._leave(loop, at_boundary=not by_exception)

    def _leave(self, loop: Loop, at_boundary: bool) -> None:
        loop.active, loop.alarm = False, 0
        loop.count += loop.tests_at_end and at_boundary
        try:
            loop.left_at = self._session.now()
            loop.busy_seconds += loop.left_at - loop.entered_at
            is_repeated_briefly = loop.activations > 1 and loop.left_at - loop.entered_at < 0.05
            is_inside_ended = any(outer.left_at >= loop.entered_at for outer in loop.enclosing)
            if loop.samples and not (self._is_overshadowed(loop) or is_repeated_briefly or is_inside_ended):
                self._session.loop_ended(loop, at_boundary)
        except RecursionError:
            pass

    def is_in_loop(self) -> bool:
        """True also in a long first iteration, before any boundary."""
        running: list[Loop] = []

        def note_loops(frame: FrameType) -> None:
            known = self.catalog.by_code_id.get(id(frame.f_code))
            loops = known.loops if known is not None else []
            running.extend(loop for loop in loops if not loop.retired and loop.holds(frame.f_lineno or 0))

        for_each_running_frame(note_loops)
        return any(loop.kind != "comprehension" for loop in running) or any(
            loop.active and loop.kind != "function" for loop in self._seen
        )

    def has_seen_only(self, loop: Loop) -> bool:
        return all(other is loop or other.kind == "comprehension" for other in self._seen)

    def poll(self) -> None:
        """A loop that has slowed down would otherwise take long to reach its alarm."""
        for loop in self._seen:
            loop.alarm = 0

    def take_counts(self) -> list[int]:
        """The `iterations` field of a sample. It queues the record of each loop that it names for the first time."""
        counts: list[int] = []
        for loop in self._seen[:]:
            if loop.count == loop.recorded_count:
                continue
            if loop.recorded_count is None:
                fields = {"id": loop.id, "file": loop.file, "line": loop.line, "endLine": loop.end_line}
                kind = "function" if loop.kind == "function" else "loop"
                fields.update(function=loop.function, kind=kind, chosen=loop.chosen, depth=loop.depth)
                self._session.recorder.queue("loop", fields)
            loop.recorded_count = loop.count
            counts += (loop.id, loop.count)
        return counts

    def report_unused_step(self) -> None:
        step = self._session.config.step
        if step and not self._session.is_worker and not any(loop.chosen for loop in self._seen):
            self._session.recorder.note(
                f"No loop or function at {step[0]}:{step[1]} ran in the main process. "
                "To choose a step, name the line of its `for`, `while` or `def`."
            )

    def restart_after_fork(self) -> None:
        self._seen = []
        for loop in list(self.catalog.loops.values()):
            loop.reset()


def _is_header_comprehension(outer: Loop, loop: Loop) -> bool:
    return outer.kind == "comprehension" and outer.file == loop.file and outer.line == loop.line
