"""When the timer takes a snapshot. Times are the program's own, without our pauses."""

from __future__ import annotations

SHORTEST_REST, _LONGEST_REST = 0.025, 0.1
_SHORTEST_INTERVAL = 0.015
#: What snapshots may take of a long run.
SHARE_OF_TIME = 0.005
_SPARE_TIMER_SECONDS = 0.05


def interval_at(age: float) -> float:
    """Dense at first, a second apart for a live view, and two minutes apart in a long run."""
    return max(_SHORTEST_INTERVAL, min(age / 50, max(1.0, age / 100), 120.0))


class TimerPacing:
    def __init__(self, now: float, pays_for_changes_only: bool) -> None:
        self._started = self._last = now
        self._pays_for_changes_only = pays_for_changes_only
        self._cost = 0.0
        self._timer_seconds = 0.0
        self._module_count = self._since_imports = 0
        self._importing_until = now
        self._has_phase = False

    def taken(self, now: float, cost: float, at_boundary: bool) -> None:
        self._last, self._cost = now, cost
        self._since_imports += 1
        self._has_phase |= at_boundary
        self._timer_seconds += 0 if at_boundary else cost

    def is_importing(self) -> bool:
        return self._since_imports < 2

    def rest_at(self, now: float) -> float:
        """Until the helper's thread next wakes. That takes the GIL from the program, several times over."""
        settled = now - self._importing_until
        return min(_LONGEST_REST, max(SHORTEST_REST, settled / (4 if self._has_phase else 100)))

    def is_due(self, now: float, module_count: int, awaits_boundary: bool) -> bool:
        # Snapshots during imports tell nothing. Once those are over, the first dozen come as early as a loop's.
        if module_count != self._module_count:
            self._module_count, self._since_imports = module_count, 0
            self._importing_until = now + min(0.5, 20 * self._cost)
        if now < self._importing_until:
            share = 100.0 if self._pays_for_changes_only else 20.0
        else:
            share = 20.0 if self._has_phase else min(20.0, 0.5 + (self._since_imports / 5) ** 2)
        wait = max(2 * interval_at(now - self._started), share * self._cost)
        # A boundary is the better place, so give it the time to come.
        if now - self._last < (2 * wait if self._has_phase else wait):
            return False
        # In the middle of an iteration the tracer reports every temporary, at many times a boundary's cost.
        is_affordable = self._timer_seconds < _SPARE_TIMER_SECONDS + SHARE_OF_TIME * (now - self._started)
        return is_affordable or not (self._pays_for_changes_only and awaits_boundary)
