"""When to take a snapshot or walk the heap. Times are the program's own, without our pauses."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..phases.loop import Loop

SHORTEST_REST, _LONGEST_REST = 0.025, 0.1
_SHORTEST_INTERVAL = 0.015
_CHEAP_SNAPSHOT, _BEARABLE_SNAPSHOT = 0.02, 0.3
_SNAPSHOTS_FOR_A_VERDICT = 12
_SHARE_OF_TIME, _SPARE_TIMER_SECONDS = 0.005, 0.05
_MAX_COUNT_BASED_SNAPSHOTS = 300
_MAX_INSPECTION_SECONDS = 30.0
_SHORTEST_TIMER_WALK, _LONGEST_TIMER_WALK = 0.25, 3.0
#: As in the analysis: fewer give no verdict, so there would be no leak to explain.
_FEWEST_ITERATIONS_TO_INSPECT = 6
_NOTABLE_GROWTH = 32 << 10
#: Whatever room seems to be left: a batch system may enforce a limit that the process cannot read.
_ALARMING_GROWTH = 1 << 30
_ALARMING_SHARE_OF_ROOM = 1 / 8


def interval_at(age: float) -> float:
    """Dense at first, a second apart for a live view, and two minutes apart in a long run."""
    return max(_SHORTEST_INTERVAL, min(age / 50, max(1.0, age / 100), 120.0))


def is_too_short_to_judge(loop: Loop) -> bool:
    return loop.count < _FEWEST_ITERATIONS_TO_INSPECT


class SnapshotPacing:
    def __init__(self, now: float, pays_for_changes_only: bool) -> None:
        self._started = self._last = now
        self._pays_for_changes_only = pays_for_changes_only
        self._cost = 0.0
        self._timer_seconds = 0.0
        self._count_based = self._module_count = self._since_imports = 0
        self._importing_until = now
        self._loop_sampled_at: float | None = None

    def taken(self, now: float, cost: float, loop: Loop | None) -> None:
        self._last, self._cost = now, cost
        self._since_imports += 1
        if loop is None:
            self._timer_seconds += cost
        else:
            loop.sampled_at = self._loop_sampled_at = now
            loop.sampled_count = loop.count
            loop.samples += 1

    def is_importing(self) -> bool:
        return self._since_imports < 2

    def has_loop(self) -> bool:
        return self._loop_sampled_at is not None

    def rest_at(self, now: float) -> float:
        """Until the helper's thread next wakes. That takes the GIL from the program, several times over."""
        settled = now - self._importing_until
        return min(_LONGEST_REST, max(SHORTEST_REST, settled / (4 if self.has_loop() else 100)))

    def wait_at(self, loop: Loop, now: float) -> float:
        """Seconds until a boundary of this loop should take a snapshot."""
        # A verdict needs a dozen snapshots however costly they are. After that their share of the time falls.
        wait = max(interval_at(now - loop.first_seen), self._cost * min(1 / _SHARE_OF_TIME, (loop.samples / 6) ** 2))
        if loop.enclosing and not loop.chosen:
            return max(self._last, loop.first_seen) + 2 * wait - now
        if self._is_due_by_count(loop, now):
            self._count_based += 1
            return 0.0
        return max(loop.sampled_at, loop.first_seen) + wait - now

    def _is_due_by_count(self, loop: Loop, now: float) -> bool:
        """A loop may be over in a millisecond, and still deserves a verdict."""
        # In a long, fast loop a queue's length can wander far, which over a few snapshots may look like a climb.
        spacing = 1.1 if self._pays_for_changes_only and loop.count >= 1000 else 1.2
        if self._count_based >= _MAX_COUNT_BASED_SNAPSHOTS or loop.count < spacing * loop.sampled_count:
            return False
        # A first iteration that compiles makes for a costly snapshot, which says nothing about the next one's cost.
        if self._pays_for_changes_only and loop.samples < _SNAPSHOTS_FOR_A_VERDICT:
            return True
        if now - loop.first_seen >= 0.5:
            return False
        has_doubled = loop.count >= 2 * loop.sampled_count and loop.samples < _SNAPSHOTS_FOR_A_VERDICT
        return self._cost < (_BEARABLE_SNAPSHOT if has_doubled else _CHEAP_SNAPSHOT)

    def timer_is_due(self, now: float, module_count: int, awaits_boundary: Callable[[], bool]) -> bool:
        # Snapshots during imports tell nothing. Once those are over, the first dozen come as early as a loop's.
        if module_count != self._module_count:
            self._module_count, self._since_imports = module_count, 0
            self._importing_until = now + min(0.5, 20 * self._cost)
        if now < self._importing_until:
            share = 100.0 if self._pays_for_changes_only else 20.0
        else:
            share = min(20.0, 0.5 + (self._since_imports / 5) ** 2) if self._loop_sampled_at is None else 20.0
        wait = max(2 * interval_at(now - self._started), share * self._cost)
        # A loop's boundary is the better place, so give it the time to come.
        if now - self._last < (wait if self._loop_sampled_at is None else 2 * wait):
            return False
        # In the middle of an iteration the tracer reports every temporary, at many times a boundary's cost.
        is_affordable = self._timer_seconds < _SPARE_TIMER_SECONDS + _SHARE_OF_TIME * (now - self._started)
        return is_affordable or not (self._pays_for_changes_only and awaits_boundary())


class InspectionPacing:
    def __init__(self, now: float, is_worker: bool) -> None:
        self._started = now
        self._longest_loop = 0.0
        self._loop_inspections = 0
        self._is_worker = is_worker
        # A worker is often killed with no warning, and soon.
        self._timer_age = 0.5 if is_worker else 4.0
        self._timer_seconds = _SHORTEST_TIMER_WALK
        #: A walk un-shares a forked worker's pages, and workers are many, so theirs needs a better reason.
        self.smallest_growth = _NOTABLE_GROWTH if is_worker else 512

    def budget(self, now: float) -> float:
        return min(_MAX_INSPECTION_SECONDS, max(3.0, (now - self._started) / 4))

    def loop_deserves_one(self, loop: Loop, now: float) -> bool:
        """Many short loops must not each pay for a walk, and a brief comprehension only sets things up."""
        seconds = now - loop.entered_at
        if is_too_short_to_judge(loop) or (loop.kind == "comprehension" and seconds < 1):
            return False
        if seconds < self._longest_loop * (0.25 if self._loop_inspections < 3 else 2):
            return False
        self._longest_loop = max(self._longest_loop, seconds)
        self._loop_inspections += 1
        return True

    def timer_is_due(self, now: float) -> bool:
        return now - self._started >= self._timer_age

    def growth_for_timer_walk(self, now: float, is_in_loop: bool, room: int | None) -> float:
        """The steady growth that calls for one. `room` is the memory that the process may still take, if known."""
        # A main process usually gets to its loop's end, unless it is a service or is fast running out of memory.
        if self._is_worker or now - self._started >= (60 if is_in_loop else 10):
            return _NOTABLE_GROWTH
        alarming = _ALARMING_GROWTH if room is None else min(_ALARMING_GROWTH, room * _ALARMING_SHARE_OF_ROOM)
        return max(_NOTABLE_GROWTH, alarming)

    def put_off_timer_walk(self, now: float) -> None:
        self._timer_age = 1.2 * (now - self._started)

    def begin_timer_walk(self, now: float) -> float:
        """Gives the seconds that it may take."""
        age = now - self._started
        self._timer_age = min(2 * age, age + 6 * 3600)
        return max(self._timer_seconds, min(1.0, age / 8))

    def timer_walk_fell_short(self, seconds: float) -> None:
        """The next waits until the program's age pays for a longer one."""
        self._timer_seconds = min(_LONGEST_TIMER_WALK, 4 * seconds)
        self._timer_age = max(self._timer_age, 8 * self._timer_seconds)
