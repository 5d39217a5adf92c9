from __future__ import annotations

from _thread import get_ident
from time import monotonic

from ..system.clocks import thread_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..engines.engine import Engine
    from ..system.collector_hold import CollectorHold


class PauseClock:
    """Adds up how long the program has stood still for the helper. Pauses that overlap count once."""

    def __init__(self) -> None:
        self._stopped = self._taken = 0.0
        self._depth = 0
        self._since: float | None = None
        #: While the helper's thread works: its id, and its processor time when it began.
        self._turn: tuple[int, float] | None = None
        self._turn_counts_from = 0.0

    def begin_stop(self) -> None:
        self._depth += 1
        if self._depth == 1:
            self._since = monotonic()

    def end_stop(self) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._stopped, self._since = self._stopped_so_far(), None

    def begin_turn(self) -> bool:
        """The helper's thread only takes turns with the program. False when it already has one."""
        if self._turn is not None:
            return False
        self._turn_counts_from = monotonic() - self._stopped_so_far()
        self._turn = (get_ident(), thread_time())
        return True

    def end_turn(self) -> None:
        self._taken, self._turn = self._taken_so_far(), None

    def seconds(self) -> float:
        return self._stopped_so_far() + self._taken_so_far()

    def _stopped_so_far(self) -> float:
        stopped, since = self._stopped, self._since
        return stopped if since is None else stopped + monotonic() - since

    def _taken_so_far(self) -> float:
        turn = self._turn
        if turn is None:
            return self._taken
        unstopped = monotonic() - self._stopped_so_far()
        if turn[0] != get_ident():
            # Only the helper's thread can read its processor time, and the time that we tell now must not be undone.
            self._turn_counts_from = unstopped
            return self._taken
        return self._taken + max(0.0, min(thread_time() - turn[1], unstopped - self._turn_counts_from))


class StandingStill:
    """The helper's own work: not traced, no cause of a collection, and left out of the program's time."""

    def __init__(self, engine: Engine, hold: CollectorHold, clock: PauseClock, takes_turns: bool) -> None:
        self._engine, self._hold, self._clock, self._takes_turns = engine, hold, clock, takes_turns
        self._began_turn = False

    def __enter__(self) -> None:
        self._hold.begin()
        self._engine.mute()
        if self._takes_turns:
            self._began_turn = self._clock.begin_turn()
        else:
            self._clock.begin_stop()

    def __exit__(self, *_: object) -> None:
        if not self._takes_turns:
            self._clock.end_stop()
        elif self._began_turn:
            self._clock.end_turn()
        self._engine.unmute()
        self._hold.end()
