"""When the heap deserves a walk. Times are the program's own, without our pauses."""

from __future__ import annotations

_SHORTEST_WALK, _LONGEST_WALK = 3.0, 30.0
_SHORTEST_TIMER_WALK, _LONGEST_TIMER_WALK = 0.5, 3.0
#: So many stages of a program get a walk each for their own growth, however brief they are.
_MOST_STAGES = 8
_SLIGHT_GROWTH, _NOTABLE_GROWTH, _LARGE_GROWTH = 512, 32 << 10, 4 << 20
#: A library's calls are seen to be over only when what they filled may be gone, so this much is walked for at once.
NEW_GROWTH_OUTSIDE_LOOPS = 16 << 20
#: About what a walk takes for each of the heap's blocks.
_SECONDS_A_BLOCK = 2.5e-6
#: With fewer, what grows is the queue of those to come.
_FEWEST_ITERATIONS = 20
_MOST_EARLY_WALKS = 3
#: Whatever room seems to be left: a batch system may enforce a limit that the process cannot read.
_ALARMING_GROWTH = 1 << 30
_ALARMING_SHARE_OF_ROOM = 1 / 8
#: The age from which a main process is walked on the timer: outside a loop, and in one.
_AGE_IF_IDLE, _AGE_IF_BUSY = (1, 4), (10, 60)
_IDLE_SHARE = 0.2
#: Nobody asks what is big in a program that holds less.
LARGE_HEAP = 64 << 20
_NEAR_PEAK = 0.9
#: The processor time through which a peak must last, or else the time for which the program must be idle at it.
_LASTING_BUSY, _LASTING_IDLE = 2.0, 0.5
#: A busy program works this many times as long as an unasked walk takes, which bounds the walks' share of the run.
_PATIENCE = 10


def is_idle(wanted_seconds: float, seconds: float) -> bool:
    """A process that mostly waits loses nothing by a walk. It wants a core while it runs or queues for one."""
    return wanted_seconds < _IDLE_SHARE * seconds


class InspectionPacing:
    """Each further walk needs twice the reason, so their number grows with the logarithm of the run."""

    def __init__(self, now: float, is_worker: bool) -> None:
        self._started = now
        self._is_worker = is_worker
        self._longest_entry = 0.0
        self._stages = 0
        self._largest_growth = 0
        # A worker is often killed with no warning, and soon.
        self._timer_age = 0.5 if is_worker else 1.0
        self._routine_age = self._timer_spent = 0.0
        self._timer_seconds = _SHORTEST_TIMER_WALK if is_worker else 2 * _SHORTEST_TIMER_WALK
        #: A walk un-shares a forked worker's pages, and workers are many, so theirs needs a better reason.
        self.smallest_growth = _NOTABLE_GROWTH if is_worker else _SLIGHT_GROWTH

    def budget(self, now: float) -> float:
        return min(_LONGEST_WALK, max(_SHORTEST_WALK, (now - self._started) / 4))

    def entry_deserves_one(self, seconds: float, growth: int, unseen: int) -> bool:
        """`growth` is what the entry left unexplained, and `unseen` the part from stacks that no walk has seen.

        An answer of yes counts as a walk.
        """
        is_long = seconds >= 2 * self._longest_entry and growth >= self.smallest_growth
        is_large = growth >= max(_LARGE_GROWTH, 2 * self._largest_growth)
        is_stage = self._stages < _MOST_STAGES and unseen >= _NOTABLE_GROWTH
        if is_long or is_large or is_stage:
            self._longest_entry = max(self._longest_entry, seconds)
            self._largest_growth = max(self._largest_growth, growth)
            self._stages += 1
        return is_long or is_large or is_stage

    def timer_is_due(self, now: float) -> bool:
        return now - self._started >= self._timer_age

    def work_that_pays_for_one(self, blocks: int) -> float:
        """The processor time beside which the walks on the timer, with one more, are cheap."""
        return _PATIENCE * (self._timer_spent + min(self._timer_seconds, _SECONDS_A_BLOCK * blocks))

    def growth_for_timer_walk(
        self, now: float, queued: float, is_in_loop: bool, was_idle: bool, is_paid_for: bool, room: int | None
    ) -> float:
        """The unexplained growth that calls for one. `room` is the memory that the process may still take, if known."""
        age = now - self._started
        if age < self._routine_age:
            return float("inf")
        # A busy main process usually gets to its loop's end, unless it is a service or is running out of memory.
        is_old = age - queued >= (_AGE_IF_IDLE if was_idle else _AGE_IF_BUSY)[is_in_loop]
        if self._is_worker or (is_old and (was_idle or is_paid_for)):
            return _NOTABLE_GROWTH
        alarming = _ALARMING_GROWTH if room is None else min(_ALARMING_GROWTH, room * _ALARMING_SHARE_OF_ROOM)
        return max(_NOTABLE_GROWTH, alarming)

    def put_off_timer_walk(self, now: float) -> None:
        age = now - self._started
        self._timer_age = min(1.2 * age, age + 3600)

    def begin_timer_walk(self, now: float) -> float:
        """Gives the seconds that it may take."""
        age = now - self._started
        self._routine_age = min(2 * age, age + 6 * 3600)
        return self._timer_seconds

    def end_timer_walk(self, cost: float, is_whole: bool) -> None:
        """After one that fell short, the next waits until the program's age pays for a longer one."""
        self._timer_spent += cost
        if not is_whole:
            self._timer_seconds = min(_LONGEST_TIMER_WALK, 4 * self._timer_seconds)
            self._timer_age = max(self._timer_age, 8 * self._timer_seconds)


class EarlyWalks:
    """Grants a phase one walk while it runs, if that is cheap. The run may be too brief for the timer's."""

    def __init__(self, is_worker: bool) -> None:
        # A worker is walked early on the timer.
        self._left = 0 if is_worker else _MOST_EARLY_WALKS
        #: By phase: the live bytes at the last yes, and the rise that the next takes.
        self._marks: dict[object, tuple[int, float]] = {}

    def has_risen(self, phase: object, iterations: int, live: int) -> bool:
        """Each yes takes twice the rise, since going through the stacks is slow."""
        if not self._left or iterations < _FEWEST_ITERATIONS:
            return False
        level, rise = self._marks.get(phase, (0, _NOTABLE_GROWTH))
        has_risen = live >= level + rise
        self._marks[phase] = (live, 2 * rise) if has_risen else (min(level, live), rise)
        return has_risen

    def deserves_one(self, phase: object, unseen: int, blocks: int) -> bool:
        """An answer of yes counts as a walk."""
        if unseen < _NOTABLE_GROWTH or _SECONDS_A_BLOCK * blocks > _SHORTEST_TIMER_WALK:
            return False
        self._marks[phase] = 0, float("inf")
        self._left -= 1
        return True


class PeakWatch:
    """Notices when memory stays at a level well above the one at which the largest holders were last listed."""

    def __init__(self) -> None:
        self._listed_at = 0
        self._level = 0
        self._since = self._busy_since = self._queued_since = self._extra = 0.0

    def has_lasting_peak(self, live: int, highest: int, now: float, busy: float, queued: float, price: float) -> bool:
        """`busy` and `queued` are the times on a core and waiting for one so far. A busy program must reach `price`."""
        if not _NEAR_PEAK * self._level <= live <= self._level / _NEAR_PEAK:
            self._level, self._since, self._busy_since, self._queued_since = live, now, busy, queued
        lasted, worked = now - self._since, busy - self._busy_since
        has_lasted = (worked >= _LASTING_BUSY + self._extra and busy >= price) or (
            is_idle(worked + queued - self._queued_since, lasted) and lasted >= _LASTING_IDLE + self._extra
        )
        return has_lasted and live >= max(LARGE_HEAP, 1.5 * self._listed_at, highest / 2)

    def is_near_peak(self, live: int, highest: int) -> bool:
        return live >= max(LARGE_HEAP, self._listed_at, highest / 2)

    def walked(self, seconds: float) -> None:
        self._extra += _PATIENCE * seconds

    def listed(self, live: int) -> None:
        self._listed_at = max(self._listed_at, live)
