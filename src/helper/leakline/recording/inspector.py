from __future__ import annotations

from ..heap.inspection import inspect_heap
from ..system.memory_limit import memory_left
from .pacing import InspectionPacing, is_too_short_to_judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..phases.loop import Loop
    from .session import Session
    from .suspects import Suspect


class Inspector:
    """Decides whether an occasion deserves a walk of the heap, and records what it finds. A snapshot comes first."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.pacing = InspectionPacing(session.now(), session.is_worker)
        #: The loop at whose end the heap was walked, or which leaves nothing to explain.
        self._settled_loop: Loop | None = None

    def on_demand(self) -> None:
        self._walk(self._session.growth.suspects(), self.pacing.budget(self._session.now()))

    def at_end_of(self, loop: Loop) -> None:
        if self.pacing.loop_deserves_one(loop, self._session.now()):
            self._walk_if_growing()
            self._settled_loop = loop
        elif is_too_short_to_judge(loop) and self._session.loops.has_seen_only(loop):
            self._settled_loop = loop

    def at_exit(self) -> None:
        if not self._has_just_settled():
            self._walk_if_growing()

    def on_timer(self) -> None:
        session = self._session
        needed = self.pacing.growth_for_timer_walk(session.now(), session.loops.is_in_loop(), memory_left())
        if self._has_just_settled() or not self._has_grown_by(needed):
            self.pacing.put_off_timer_walk(session.now())
            return
        seconds = self.pacing.begin_timer_walk(session.now())
        session.snapshot()
        if not self._walk(session.growth.suspects(), seconds, on_timer=True):
            self.pacing.timer_walk_fell_short(seconds)

    def _has_grown_by(self, size: float) -> bool:
        # Listing the suspects is slow where there are many stacks.
        growth = self._session.growth
        return growth.live_bytes >= size and self._steady_growth(growth.suspects()) >= size

    def _has_just_settled(self) -> bool:
        loop, now = self._settled_loop, self._session.now()
        return loop is not None and now - loop.left_at < 0.05 + (loop.left_at - loop.entered_at) / 4

    def _walk_if_growing(self) -> None:
        suspects = self._session.growth.suspects()
        if self._steady_growth(suspects) >= self.pacing.smallest_growth:
            self._walk(suspects, self.pacing.budget(self._session.now()))

    def _steady_growth(self, suspects: list[Suspect]) -> int:
        # Imports grow steadily too, and are a leak only when a loop repeats them.
        counts_imports, is_import = self._session.pacing.has_loop(), self._session.recorder.is_import
        return sum(each.bytes for each in suspects if each.steady and (counts_imports or not is_import(each.stack)))

    def _walk(self, suspects: list[Suspect], seconds: float, on_timer: bool = False) -> bool:
        """True if it got to its end."""
        session = self._session
        try:
            with session.inspection_residue:
                inspection = inspect_heap(session.subject(), suspects, seconds, on_timer)
        except Exception as error:
            reason = type(error).__name__
            session.recorder.note(f"The heap could not be inspected ({reason}), so holders may be missing.")
            return False
        session.recorder.define(session.stacks.take_unreported())
        session.recorder.write("inspection", inspection)
        return inspection["cutShort"] is None
