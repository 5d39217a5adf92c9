"""The figures of earlier stops that a later one compares with. It holds no object of the program."""

from __future__ import annotations

from ..memory import resident_bytes
from .growth_rows import by_user_line, count_worth_showing, difference, live_totals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ...heap.census import Census
    from ..memory import Memory
    from .growth_rows import Totals
    from .heap_access import HeapAccess

#: What Continue may spend on a census that nobody asked for: as long as the program last ran, within these bounds.
_LEAST_CENSUS_SECONDS, _MOST_CENSUS_SECONDS = 0.3, 3.0


class History:
    def __init__(self, memory: Memory, now: Callable[[], float]) -> None:
        self._memory, self._now = memory, now
        self.stops = 0
        self._at_stop: Totals = {}
        self._at_snapshot: Totals = {}
        self._snapshots = 0
        #: By the number of the stop, where 0 is the start. Only the last two are kept.
        self._censuses: dict[int, Census] = {0: {}}
        self._is_counted = False
        self._last_stop_time = self._too_few_seconds = 0.0

    def begin_stop(self) -> Totals:
        """The changes since the last stop."""
        self._memory.snapshot()
        self.stops += 1
        self._is_counted = False
        return difference(self._at_stop, live_totals(self._memory))

    def end_stop(self, heap: HeapAccess, may_walk: bool) -> None:
        """The next stop's growing types need a census of this one, even if the user has not looked at it."""
        self._at_stop = live_totals(self._memory)
        ran, self._last_stop_time = self._now() - self._last_stop_time, self._now()
        seconds = min(max(ran, _LEAST_CENSUS_SECONDS), _MOST_CENSUS_SECONDS)
        if may_walk and seconds > 2 * self._too_few_seconds and not self._is_counted:
            census = heap.ask(lambda walk: None if walk.cut_short else walk.census(), seconds)
            if census is None:
                self._too_few_seconds = seconds
            else:
                self.replace_census(census)

    def replace_census(self, census: Census) -> tuple[int, Census]:
        """Gives the last census of an earlier stop, and the number of that stop."""
        earlier = max((stop for stop in self._censuses if stop < self.stops), default=0)
        before = self._censuses[earlier]
        self._censuses, self._is_counted = {earlier: before, self.stops: census}, True
        return earlier, before

    def take_snapshot(self) -> dict[str, Any]:
        memory = self._memory
        memory.snapshot()
        self._snapshots += 1
        memory.mark("snapshot", f"Snapshot {self._snapshots}")
        before, self._at_snapshot = self._at_snapshot, live_totals(memory)
        lines = by_user_line(memory, difference(before, self._at_snapshot))
        rows = [line.row(memory) for line in lines[: count_worth_showing(lines)]]
        return {"tracedBytes": memory.growth.live_bytes, "residentBytes": resident_bytes(), "rows": rows}
