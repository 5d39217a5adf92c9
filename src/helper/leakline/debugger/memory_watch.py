"""Notices that memory has grown by the chosen amount, or nears its limit."""

from __future__ import annotations

import sys
from time import monotonic

from ..recording.sampler import read_resident
from ..system.memory_limit import memory_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..recording.records import ProcessMemoryLimit
    from .memory import Memory

_POLL_SECONDS = 0.05
_LIMIT_READING_SECONDS = 1.0
#: What imports allocate in this time is no growth. Later it is, since a program can leak modules too.
_START_UP_SECONDS = 60.0
#: Snapshots may be minutes apart, so resident memory calls for one at each such share of the chosen growth.
_SHARE_BETWEEN_SNAPSHOTS = 0.2
#: Such a snapshot can take tracemalloc seconds, so the program then runs for this many times as long.
_REST_FACTOR = 4
#: tracemalloc's snapshots leave behind about twice what its tables take.
_OWN_COST_FACTOR = 3
#: Less may be no more than the allocators' rounding.
_SMALLEST_UNEXPLAINED = 4 << 20


class MemoryWatch:
    def __init__(self, memory: Memory, now: Callable[[], float]) -> None:
        self._growth = _GrowthWatch(memory, now)
        self.on_snapshot = self._growth.on_snapshot
        self._limit = _LimitWatch()
        self._due = 0.0

    def configure(self, request: dict[str, Any]) -> None:
        self._growth.threshold = request["growthBytes"]
        self._limit.share, self._limit.own_limit = request["limitShare"], request["memoryLimit"]

    def restart(self) -> None:
        """After a stop, growth counts from nothing again."""
        self._growth.restart()

    def unexplained_growth(self) -> int:
        """Since the last stop: what resident memory has gained beyond all that the engine can put on a line."""
        figures = read_resident() or {"total": 0}
        return self._growth.unexplained(figures.get("anonymous") or figures["total"])

    def poll(self) -> tuple[str, dict[str, Any]] | None:
        """The reason to stop, with its figures."""
        now = monotonic()
        if now < self._due:
            return None
        self._due = now + _POLL_SECONDS
        figures = read_resident() or {"total": 0}
        limit = self._limit.check(figures["total"], now)
        if limit:
            return "limit", {"limit": limit}
        grown = self._growth.check(figures.get("anonymous") or figures["total"])
        return None if grown is None else ("growth", {"grownBytes": grown})


class _GrowthWatch:
    def __init__(self, memory: Memory, now: Callable[[], float]) -> None:
        self._memory, self._now = memory, now
        self.threshold: int | None = None
        self._start_up_ends = now() + _START_UP_SECONDS
        self._modules, self._rested_at = 0, 0.0
        self._has_new_snapshot = True
        self.restart()

    def restart(self) -> None:
        self._traced = self._memory.growth.live_bytes
        self._untraced: int | None = None
        self._resident_at_snapshot = 0
        self._traced_growth = self._untraced_growth = 0

    def check(self, resident: int) -> int | None:
        memory, threshold = self._memory, self.threshold
        is_due = threshold and resident - self._resident_at_snapshot >= threshold * _SHARE_BETWEEN_SNAPSHOTS
        if is_due and monotonic() >= self._rested_at:
            started = monotonic()
            memory.snapshot()
            self._rested_at = monotonic() + _REST_FACTOR * (monotonic() - started)
        if self._has_new_snapshot:
            self._has_new_snapshot, self._resident_at_snapshot = False, resident
            self._add_growth(resident)
        grown = max(self._traced_growth, self._untraced_growth)
        return grown if threshold and grown >= threshold else None

    def unexplained(self, resident: int) -> int:
        self._add_growth(resident)
        rest = self._untraced_growth - max(0, self._traced_growth)
        return rest if rest > max(_SMALLEST_UNEXPLAINED, self._traced_growth) else 0

    def on_snapshot(self) -> None:
        self._has_new_snapshot = True

    def _add_growth(self, resident: int) -> None:
        memory = self._memory
        traced = memory.growth.live_bytes
        # Resident memory stands in for what an engine that does not see `malloc` misses.
        untraced = 0 if memory.engine.traces_native else resident - _OWN_COST_FACTOR * memory.engine.own_bytes()
        is_importing = len(sys.modules) > self._modules and self._now() < self._start_up_ends
        if not is_importing:
            self._traced_growth += traced - self._traced
            self._untraced_growth += 0 if self._untraced is None else untraced - self._untraced
        self._traced, self._untraced, self._modules = traced, untraced, len(sys.modules)


class _LimitWatch:
    def __init__(self) -> None:
        self.share: float | None = None
        self.own_limit: int | None = None
        self._reading: ProcessMemoryLimit | None = None
        self._resident_at_reading, self._reading_due = 0, 0.0
        self._used_at_last_stop: float | None = None

    def check(self, resident: int, now: float) -> dict[str, float] | None:
        if self.share is None:
            return None
        limit, used = (self.own_limit, resident) if self.own_limit else self._system_figures(resident, now)
        # A machine that was already full at the start is no news.
        last = self._used_at_last_stop
        if used < self.share * limit or not limit or (last is None and not self.own_limit):
            self._used_at_last_stop = used if last is None and used >= self.share * limit else 0
            return None
        # Each further stop waits until half of the room that was left has gone.
        if last and (last >= limit or used < (last + limit) / 2):
            return None
        self._used_at_last_stop = used
        return {"bytes": limit, "usedBytes": used}

    def _system_figures(self, resident: int, now: float) -> tuple[float, float]:
        """Reading them takes a dozen files, so in between they move with this process."""
        if now >= self._reading_due:
            self._reading, self._resident_at_reading = memory_limit(), resident
            self._reading_due = now + _LIMIT_READING_SECONDS
        if self._reading is None:
            return 0, 0
        return self._reading["bytes"], max(resident, self._reading["usedBytes"] + resident - self._resident_at_reading)
