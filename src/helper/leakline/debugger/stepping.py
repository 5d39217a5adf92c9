"""Step Over, which runs one more iteration."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ..phases.loop import Loop
    from ..recording.session import Session

#: With no loop, findings speak per second, and so does a step.
_SECONDS_WITHOUT_LOOP = 1.0


class Step:
    """From a breakpoint it ends when that line comes round again; from anywhere else, when an iteration ends."""

    def __init__(
        self, session: Session, reported: dict[str, Any] | None, frames: list[FrameType], breakpoints: list[int]
    ) -> None:
        self._session = session
        self.breakpoints = breakpoints
        self._loop = _reported_loop(session, reported) or _loop_around(session, frames)
        # The line may lie in a branch that the next iteration skips.
        self._boundaries_left = 2 if breakpoints and self._loop else 1
        self._deadline = None if self._loop or breakpoints else session.now() + _SECONDS_WITHOUT_LOOP

    def ends_at(self, loop: Loop) -> bool:
        """Told of each boundary. Another loop stands in once the step's own has ended."""
        own = self._loop
        if own is None or (own is not loop and (own.retired or (own.activations and not own.active))):
            return loop.kind != "comprehension" and not (own and loop.depth > own.depth)
        self._boundaries_left -= loop is own
        return self._boundaries_left <= 0

    def is_out_of_time(self) -> bool:
        return self._deadline is not None and self._session.now() >= self._deadline


def _reported_loop(session: Session, reported: dict[str, Any] | None) -> Loop | None:
    running = [loop for loop in list(session.loops.catalog.loops.values()) if loop.active]
    chosen = [loop for loop in running if loop.chosen]
    same = [loop for loop in running if reported and (loop.file, loop.line) == (reported["file"], reported["line"])]
    return next(iter(chosen + same), None)


def _loop_around(session: Session, frames: list[FrameType]) -> Loop | None:
    """The outermost, for a run that is too young to have a loop in its report."""
    for frame in reversed(frames):
        known = session.loops.loops_of(frame.f_code)
        around = [loop for loop in (known.loops if known else ()) if loop.holds(frame.f_lineno or 0)]
        statements = [loop for loop in around if loop.kind == "statement" and not loop.retired]
        if statements:
            return min(statements, key=lambda loop: loop.line)
    return None
