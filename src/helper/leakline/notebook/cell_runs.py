"""Makes a phase of each cell, whose iterations are its runs, and says when the heap is worth a walk."""

from __future__ import annotations

from time import monotonic

from ..phases.phase import Moment, Phase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Protocol

    from ..recording.records import RecordSink
    from .cell_sources import Version

    class Recording(Protocol):
        """What the cells ask of the recording, always as its own work."""

        def sample(self, moment: Moment, is_closing: bool) -> float: ...

        def count(self, phase: Phase) -> None: ...

        def take_highest_rise(self) -> int | None: ...

        def walk(self) -> None: ...

        @property
        def write(self) -> RecordSink: ...


#: A cell that has run this often may be a leak, and the next cell may free what holds it.
_RUNS_FOR_A_WALK = 3
#: A cell that is run during a walk has to wait, so walks keep to the pauses, and to a small share of the time.
_PAUSE_SECONDS, _REST_PER_COST = 0.4, 5
#: Seconds, as tracemalloc's take on a large heap. The sample that ended one cell then also begins the next.
_COSTLY_SAMPLE = 0.25


class CellRuns:
    def __init__(self, recording: Recording, before_walk: Callable[[], None]) -> None:
        self._recording, self._before_walk = recording, before_walk
        self._phases: dict[Version, Phase] = {}
        #: By each cell's key, the text that it last ran with.
        self.latest: dict[str, Version] = {}
        #: Those that have run since a cell was last edited.
        self._open: dict[Phase, None] = {}
        self._running: Phase | None = None
        self._last: Phase | None = None
        self._runs_since_walk = 0
        self._idle_from = self._rested_at = self._sample_cost = 0.0
        self.owes_walk = False

    def begin(self, version: Version) -> None:
        name = version.names[0]
        phase = self._phases.setdefault(version, Phase("cell", name, 1, len(version.lines), ""))
        # An edit to one cell may change what any other does, so their runs before and after it are told apart.
        is_edited = self.latest.setdefault(version.cell.key, version) is not version
        ended, self.latest[version.cell.key] = list(self._open) if is_edited else [], version
        if is_edited:
            self._open.clear()
        if phase is not self._last:
            if self._runs_since_walk >= _RUNS_FOR_A_WALK:
                self.walk()
            self._runs_since_walk = 0
        if is_edited or self._sample_cost < _COSTLY_SAMPLE:
            self._recording.sample(Moment(None, [], ended), True)
        self._recording.take_highest_rise()
        self._recording.write("cell-start", {"name": name})
        self._running = self._last = phase

    def end(self, has_failed: bool) -> None:
        phase, self._running = self._running, None
        if phase is None:
            return
        rise = self._recording.take_highest_rise()
        self._recording.count(phase)
        self._open[phase] = None
        self._sample_cost = self._recording.sample(Moment(phase, [], []), True)
        self._recording.write("cell-end", {"highestRise": rise, "failed": has_failed})
        self._runs_since_walk += 1
        self._idle_from, self.owes_walk = monotonic(), True

    def walk_is_due(self) -> bool:
        is_idle = self._running is None and monotonic() >= max(self._idle_from + _PAUSE_SECONDS, self._rested_at)
        return self.owes_walk and is_idle

    def walk(self) -> None:
        """Even a cell that allocates nothing may change the holder, as `del` does."""
        started = monotonic()
        self._before_walk()
        self._recording.walk()
        self._rested_at = monotonic() + _REST_PER_COST * (monotonic() - started)
        self._runs_since_walk, self.owes_walk = 0, False
