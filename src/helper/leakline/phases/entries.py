"""Follows the entries of phases that have been sampled, to learn of their ends while their frames are still there."""

from __future__ import annotations

import sys

from .interface import MOST_WATCHES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .interface import Counters
    from .phase import Phase
    from .running_frames import Place

_LAST_LINE = (1 << 31) - 1
_MOST_FRAMES = 64


class Entry:
    def __init__(self, phase: Phase | None, slot: int, now: float) -> None:
        #: None for a whole frame.
        self.phase, self.slot = phase, slot
        #: When it was first seen, and its phase's count then.
        self.seen_at, self.first_count = now, phase.count if phase else 0
        #: The timer may come upon it first, in the middle of an iteration.
        self.has_had_boundary = False
        #: The id of its frame, and its first line there.
        self.where = (0, 0)
        #: By their ids, the frames that it was lately seen in, and how often.
        self._sightings: dict[int, int] = {}

    def seen_in(self, frame: FrameType) -> None:
        if len(self._sightings) > _MOST_FRAMES:
            del self._sightings[next(iter(self._sightings))]
        self._sightings[id(frame)] = self._sightings.pop(id(frame), 0) + 1

    @property
    def is_one_of_a_crowd(self) -> bool:
        """Its frame is one of many brief tasks, whose end says nothing about the phase."""
        return len(self._sightings) > 2 and max(self._sightings.values()) == 1


class Entries:
    def __init__(self, counters: Counters) -> None:
        self._counters = counters
        #: The one seen longest ago comes first.
        self.open: dict[Phase | None, Entry] = {}

    def follow(self, phase: Phase, place: Place, now: float) -> None:
        """With several threads or tasks in a phase, the one seen last stands for all."""
        self._follow(phase, place.frame, place.first_line, place.last_line, now)

    def follow_frame(self, frame: FrameType, now: float) -> None:
        self._follow(None, frame, 0, _LAST_LINE, now)

    def close(self, slots: int) -> list[Entry]:
        """`slots` has a bit for each."""
        return [self.open.pop(entry.phase) for entry in list(self.open.values()) if slots >> entry.slot & 1]

    def _follow(self, phase: Phase | None, frame: FrameType, first_line: int, last_line: int, now: float) -> None:
        entry = self.open.pop(phase, None) or Entry(phase, self._free_slot(), now)
        self.open[phase] = entry
        entry.seen_in(frame)
        self._counters.watch(entry.slot, frame, first_line, last_line)
        if entry.where != (id(frame), first_line):
            entry.where = (id(frame), first_line)
            if sys.version_info >= (3, 12):
                self._counters.monitoring.report_ends(frame.f_code)

    def _free_slot(self) -> int:
        if len(self.open) == MOST_WATCHES:
            return self.open.pop(next(iter(self.open))).slot
        return min(set(range(MOST_WATCHES)).difference(entry.slot for entry in self.open.values()))
