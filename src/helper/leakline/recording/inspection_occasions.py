"""Decides whether an occasion deserves a walk of the heap, and records what the walk finds."""

from __future__ import annotations

from sys import getallocatedblocks
from time import monotonic, process_time

from ..constants import FEWEST_STEPS
from ..heap import untraced, witness  # noqa: F401 (The walk loads late, but these must precede the program.)
from ..heap.budget import room_left
from ..system.clocks import thread_time
from ..system.resident import Residue
from ..system.run_queue import seconds_queued
from .inspection_pacing import LARGE_HEAP, NEW_GROWTH_OUTSIDE_LOOPS, EarlyWalks, InspectionPacing, PeakWatch, is_idle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Callable, Sequence

    from ..heap.inspection import Occasion
    from ..heap.subject import Subject
    from ..phases.phase import Phase
    from .records import InspectionRecord
    from .stillness import StandingStill
    from .suspects import GrowthTracker

_EVER = float("-inf")
#: With less, a walk would not get past the modules.
_LEAST_ROOM = 4 << 20
_LARGEST_STACKS = 50


class Inspector:
    """Call it with the program standing still, and just after a snapshot. Only `on_timer` takes its own."""

    def __init__(
        self,
        *,
        growth: GrowthTracker,
        subject: Callable[[], Subject],
        now: Callable[[], float],
        standing_still: Callable[[], StandingStill],
        is_worker: bool,
        record: Callable[[InspectionRecord], None],
        note: Callable[[str], None],
    ) -> None:
        """`record` writes an `inspection` record with the given fields."""
        self._growth, self._subject, self._now = growth, subject, now
        self._record, self._note, self._standing_still = record, note, standing_still
        self._pacing = InspectionPacing(now(), is_worker)
        self._peaks, self._early = PeakWatch(), EarlyWalks(is_worker)
        self._clocks = monotonic(), process_time() + seconds_queued()
        #: The program's time in the queue for a core leaves out what it had before the recording, and during walks.
        self._queued_elsewhere = seconds_queued()
        #: The processor time that a busy program must have had before it is walked unasked.
        self._price = 0.0
        #: What walks have added to resident memory.
        self.residue = Residue()

    def on_demand(self) -> None:
        self._walk("demand", self._budget())

    def between_cells(self) -> None:
        """Of all that a notebook holds, whenever that came. It is brief, since the next cell waits for it."""
        self._growth.restart_window(_EVER)
        self._walk("demand", self._pacing.budget(_EVER), on_timer=True)

    def at_memory_error(self, frames: Sequence[FrameType] = ()) -> None:
        """`frames` are those that the error has already left, outermost first."""
        self._walk("memory-error", self._budget(), frames=frames)

    def at_start_of_entry(self) -> None:
        self._growth.restart_window(self._now())

    def between_iterations(self, phase: Phase, is_of_iterator: Callable[[int], bool]) -> None:
        """A phase is seen to be over only when its iterator, or the library that made the calls, has let go."""
        if not self._early.has_risen(phase, phase.count, self._growth.live_bytes):
            return
        growth = self._unseen_growth()
        if phase.is_loop and growth:
            largest = self._growth.suspects()[:_LARGEST_STACKS]
            if 2 * sum(each.bytes for each in largest if is_of_iterator(each.stack)) < growth:
                return
        if self._early.deserves_one(phase, growth, getallocatedblocks()):
            self._walk("growth", self._budget(), on_timer=True)

    def at_end_of_entry(self, kind: str, iterations: int, seconds: float) -> None:
        # What these made is still there when the function around them returns.
        if kind == "comprehension" or (kind != "frame" and iterations < FEWEST_STEPS):
            return
        since = self._now() - seconds
        growth = self._growth_if_above(self._pacing.smallest_growth, since)
        if growth and self._pacing.entry_deserves_one(seconds, growth, self._unseen_growth(since)):
            self._walk(self._occasion(), self._budget())

    def at_exit(self) -> None:
        if self._growth_if_above(self._pacing.smallest_growth):
            self._walk(self._occasion(), self._budget())

    def timer_is_due(self, now: float) -> bool:
        return self._has_lasting_peak(now) or self._pacing.timer_is_due(now)

    def on_timer(self, is_in_loop: bool) -> None:
        now = self._now()
        if self._has_lasting_peak(now):
            # The level may only have seemed to last, for want of snapshots.
            self._subject().snapshot()
            if not self._has_lasting_peak(now):
                return
            is_due = self._occasion() == "peak"
            self._peaks.listed(self._growth.live_bytes)
        else:
            self._price = self._pacing.work_that_pays_for_one(getallocatedblocks())
            is_paid_for, queued = process_time() >= self._price, self._queued()
            needed = self._pacing.growth_for_timer_walk(
                now, queued, is_in_loop, self._has_been_idle(), is_paid_for, room_left()
            )
            is_due = self._growth_if_above(needed) > 0 or (is_paid_for and not is_in_loop and self._has_new_growth())
            self._pacing.put_off_timer_walk(now)
        if is_due:
            seconds = self._pacing.begin_timer_walk(now)
            self._subject().snapshot()
            started = thread_time()
            is_whole = self._walk(self._occasion(), seconds, on_timer=True)
            self._pacing.end_timer_walk(thread_time() - started, is_whole)

    def _queued(self) -> float:
        return seconds_queued() - self._queued_elsewhere

    def _budget(self) -> float:
        return self._pacing.budget(self._now() - self._queued())

    def _has_lasting_peak(self, now: float) -> bool:
        live, highest = self._growth.live_bytes, self._growth.highest_bytes
        queued = seconds_queued() if live >= LARGE_HEAP / 2 else 0.0
        return self._peaks.has_lasting_peak(live, highest, now, process_time(), queued, self._price)

    def _has_been_idle(self) -> bool:
        """Since the last time of asking."""
        (then, used), self._clocks = self._clocks, (monotonic(), process_time() + seconds_queued())
        return is_idle(self._clocks[1] - used, self._clocks[0] - then)

    def _growth_if_above(self, size: float, since: float = _EVER) -> int:
        # Going through the stacks is slow where there are many.
        if self._growth.live_bytes < size:
            return 0
        growth = self._growth.unexplained_bytes(self._subject().is_import, since)
        return growth if growth >= size else 0

    def _unseen_growth(self, since: float = _EVER) -> int:
        return self._growth.unseen_bytes(self._subject().is_import, since)

    def _has_new_growth(self) -> bool:
        return self._unseen_growth() >= NEW_GROWTH_OUTSIDE_LOOPS

    def _occasion(self) -> Occasion:
        growth, is_import = self._growth, self._subject().is_import
        if not self._peaks.is_near_peak(growth.live_bytes, growth.highest_bytes):
            return "growth"
        data = sum(size for key, (size, _) in growth.live.items() if not is_import(key // 4))
        return "peak" if data >= LARGE_HEAP else "growth"

    def _walk(
        self, occasion: Occasion, seconds: float, on_timer: bool = False, frames: Sequence[FrameType] = ()
    ) -> bool:
        """True if it got to its end."""
        subject, room = self._subject(), room_left()
        if room is not None and room < _LEAST_ROOM:
            if occasion in ("demand", "memory-error"):
                self._note("Too little memory was left to inspect the heap.")
            return False
        started, queued = thread_time(), seconds_queued()
        try:
            suspects = self._growth.suspects_to_explain(subject.is_import)
            # On the helper's thread too the program waits for all of it, however long that queues for a core.
            with self.residue, self._standing_still():
                # Only here, since most brief processes are never walked.
                from ..heap.inspection import FELL_SHORT, inspect_heap

                inspection = inspect_heap(subject, suspects, seconds, on_timer, occasion, frames)
        except Exception as error:
            self._note(f"The heap could not be inspected ({type(error).__name__}), so holders may be missing.")
            return False
        self._record(inspection)
        self._queued_elsewhere += seconds_queued() - queued
        self._peaks.walked(thread_time() - started)
        if occasion != "growth":
            self._peaks.listed(self._growth.live_bytes)
        is_whole = inspection["cutShort"] not in FELL_SHORT
        # A walk on the timer is brief, so one that fell short leaves the matter to a longer one.
        if is_whole or not on_timer:
            self._growth.mark_explained()
        return is_whole
