"""Chooses the boundaries that take a snapshot. Times are the program's own, and costs are processor time.

Boundaries are chosen by count, so that the machine's load changes nothing and a loop that is over in a millisecond
still gets a verdict. A program may have any number of loops, so those snapshots draw on one credit. The rest are chosen
by time, and pay for themselves.
"""

from __future__ import annotations

from ..recording.pacing import SHARE_OF_TIME, interval_at
from .interface import RANK_DUE, RANK_SPARE, RANK_WANTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from .interface import Counters
    from .phase import Phase

#: Once a phase has gone round this often it shows any trend itself, and those inside it need few snapshots.
_ESTABLISHED = 8
#: From one snapshot's count to the next one's: every boundary of the first dozen, then sixteen for each tenfold.
_STEP, _WIDEST_STEP = 1.15, 2.0
#: Snapshots that cost more than this, as tracemalloc's do, are spread wider. So are all once half the credit is gone.
_CHEAP, _COSTLY_STEP = 0.004, 1.5
_INNER_SLOWNESS = 4
#: Seconds. Nested phases leave most of it to the others.
_FULL_CREDIT, _KEPT_FROM_NESTED = 0.25, 0.2
_CREDIT_PER_SECOND = 0.01
#: A nested phase's snapshot is charged at least this, or a brief inner loop would get hundreds that tell nothing.
_LEAST_FOR_NESTED = 0.001
#: This many snapshots of a phase come at any price. Then their share of the time falls with the square of their number.
_AT_ANY_PRICE = 6
#: Others' spending takes none of a phase's first so many, if each takes less than this.
_FOR_A_VERDICT, _BEARABLE = 16, 0.1


class _Pace:
    def __init__(self, now: float) -> None:
        self.first_seen = self.sampled_at = now
        self.cost = 0.0
        self.samples = self.sampled_count = 0
        #: The count at which its latest entry began, as far as is known.
        self.base = 0
        self.is_by_time = False


class Schedule:
    def __init__(self, counters: Counters, now: float) -> None:
        self._counters = counters
        self._paces: dict[Phase, _Pace] = {}
        self._credit, self._credited_at = _FULL_CREDIT, now
        self._samples = 0
        self._cost = self._unknown_due_at = 0.0
        #: How many outer and inner phases are running, which share the time.
        self._crowd = {False: 1, True: 1}
        self._has_chosen = False
        self._open_gate(now)

    def is_inner(self, phase: Phase) -> bool:
        if phase.is_chosen:
            return False
        is_overshadowed = self._has_chosen or any(outer.count >= _ESTABLISHED for outer in phase.within)
        return is_overshadowed or phase.kind == "comprehension"

    def _rank_of(self, phase: Phase) -> int:
        return RANK_SPARE if phase.is_nested or self.is_inner(phase) else RANK_WANTED

    def iterations_of_entry(self, phase: Phase, now: float) -> int:
        return phase.count - self._pace(phase, now).base

    def sampled(self, phase: Phase, now: float, cost: float) -> None:
        """Sets the phase's next alarm."""
        pace = self._pace(phase, now)
        self._has_chosen |= phase.is_chosen
        # A phase's first snapshot reports all that came before it, such as imports.
        if not pace.is_by_time:
            self._charge(phase, cost if pace.samples else min(cost, _CHEAP))
        self._open_gate(now)
        rate = (phase.count - pace.sampled_count) / max(now - pace.sampled_at, 1e-6) if pace.samples else None
        pace.sampled_at, pace.sampled_count = now, phase.count
        pace.cost = self._cost = cost
        pace.samples += 1
        self._samples += 1
        is_inner, rank = self.is_inner(phase), self._rank_of(phase)
        is_refused = rank < self._counters.settings.lowest_rank
        # A loop that began on credit may be over before time pays for another, and one long gap would hide its shape.
        overdraws = is_refused and rank == RANK_WANTED and not pace.is_by_time and cost < _BEARABLE
        is_cheap = cost < _CHEAP and self._credit > _FULL_CREDIT / 2
        step = _WIDEST_STEP if is_inner or overdraws else _STEP if is_cheap else _COSTLY_STEP
        by_count = max(1, int((phase.count - pace.base) * (step - 1)))
        by_time = None if rate is None else max(1, round(rate * self._wait(phase, pace, now)))
        if by_time is not None and (by_time <= by_count or (is_refused and not overdraws)):
            self._set_alarm(phase, pace, by_time, RANK_DUE)
        elif overdraws or (not is_inner and pace.samples < _FOR_A_VERDICT and (cost < _BEARABLE or pace.samples == 1)):
            # The first snapshot after an import is costly, which says nothing about the next one.
            self._set_alarm(phase, pace, by_count, RANK_DUE)
            pace.is_by_time = False
        else:
            self._set_alarm(phase, pace, by_count, rank)

    def end_deserves_snapshot(self, phase: Phase | None, seconds: float) -> bool:
        """For an entry that has lasted this long since it was first seen."""
        if seconds >= max(interval_at(0), 20 * self._cost):
            return True
        if phase is None or phase not in self._paces or self.is_inner(phase):
            return False
        is_first_end = self._paces[phase].base == 0 < self._paces[phase].samples
        return is_first_end or self._rank_of(phase) >= self._counters.settings.lowest_rank

    def ended(self, phase: Phase, now: float, cost: float) -> None:
        """After a snapshot at an entry's end. The next entry is sampled afresh."""
        pace = self._pace(phase, now)
        pace.base = phase.count
        self._charge(phase, cost)
        self._open_gate(now)
        self._set_alarm(phase, pace, 0, self._rank_of(phase))

    def arm_those_due(self, running: Iterable[Phase], unknown: list[int], now: float) -> None:
        """On the timer. `unknown` are moving counters whose code no snapshot has met, the fastest first."""
        self._open_gate(now)
        phases = [(phase, self.is_inner(phase)) for phase in running if not phase.is_retired]
        inner = sum(is_inner for _, is_inner in phases)
        self._crowd = {True: max(1, inner), False: max(1, len(phases) - inner)}
        for phase, _ in phases:
            pace = self._pace(phase, now)
            if now - pace.sampled_at >= self._wait(phase, pace, now):
                self._set_alarm(phase, pace, 0, RANK_DUE)
        if unknown and now >= self._unknown_due_at:
            self._unknown_due_at = now + 20 * self._cost
            counter = self._counters.table[unknown[0]]
            counter.alarm, counter.rank = 0, RANK_DUE

    def _wait(self, phase: Phase, pace: _Pace, now: float) -> float:
        """Between its snapshots by time."""
        is_inner, interval = self.is_inner(phase), interval_at(now - pace.first_seen)
        if is_inner:
            return max(_INNER_SLOWNESS * interval, self._crowd[True] * pace.cost / SHARE_OF_TIME)
        # The phases inside one that is not yet established share their first snapshots.
        samples = self._samples if phase.is_nested and pace.samples else pace.samples
        return max(interval, self._crowd[False] * pace.cost * min(1 / SHARE_OF_TIME, (samples / _AT_ANY_PRICE) ** 2))

    def _set_alarm(self, phase: Phase, pace: _Pace, boundaries: int, rank: int) -> None:
        pace.is_by_time = rank == RANK_DUE
        for index in phase.counters:
            counter = self._counters.table[index]
            counter.alarm, counter.rank = counter.count + boundaries, rank

    def _pace(self, phase: Phase, now: float) -> _Pace:
        if phase not in self._paces:
            self._paces[phase] = _Pace(now)
        return self._paces[phase]

    def _charge(self, phase: Phase, cost: float) -> None:
        least = _LEAST_FOR_NESTED if phase.is_nested else 0
        self._credit = max(-_FULL_CREDIT, self._credit - max(cost, least))

    def _open_gate(self, now: float) -> None:
        self._credit = min(_FULL_CREDIT, self._credit + (now - self._credited_at) * _CREDIT_PER_SECOND)
        self._credited_at = now
        rank = RANK_SPARE if self._credit > _KEPT_FROM_NESTED else RANK_WANTED if self._credit > 0 else RANK_DUE
        self._counters.settings.lowest_rank = rank
