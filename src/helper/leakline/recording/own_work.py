from __future__ import annotations

from _thread import RLock, get_ident
from time import monotonic

from ..system.clocks import thread_time
from .helper_thread import block_signals, restore_signals
from .stillness import PauseClock, StandingStill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..engines.engine import Engine
    from ..system.collector_hold import CollectorHold


class OwnWork:
    """Runs the helper's work so that neither its memory nor its time counts as the program's."""

    def __init__(self, engine: Engine, hold: CollectorHold) -> None:
        self._engine, self._hold = engine, hold
        self.lock = RLock()
        self._pauses = PauseClock()
        self._finished_seconds = 0.0
        #: For each thread that is at our work, its processor time when that began.
        self._began: dict[int, float] = {}

    def processor_seconds(self) -> float:
        """With the work that this thread is in the middle of, such as a walk that takes a snapshot."""
        now = thread_time()
        return self._finished_seconds + now - self._began.get(get_ident(), now)

    def paused_seconds(self) -> float:
        return self._pauses.seconds()

    def now(self) -> float:
        """The program's own time, which stands still when it does."""
        return monotonic() - self._pauses.seconds()

    def standing_still(self) -> StandingStill:
        return StandingStill(self._engine, self._hold, self._pauses, takes_turns=False)

    def in_program(self, work: Callable[[], None]) -> None:
        """On one of the program's threads."""
        # The program's signal handlers would otherwise run, and raise, in the middle of a record.
        mask, is_outermost = block_signals(), self._begin()
        try:
            with self.standing_still(), self.lock:
                work()
        finally:
            self._end(is_outermost)
            restore_signals(mask)

    def in_turn(self, work: Callable[[], None]) -> None:
        """Within `beside_program`."""
        with StandingStill(self._engine, self._hold, self._pauses, takes_turns=True), self.lock:
            work()

    def beside_program(self, work: Callable[[], None]) -> None:
        """On the helper's thread, while the program's time runs on."""
        self._hold.begin()
        self._engine.mute()
        is_outermost = self._begin()
        try:
            work()
        finally:
            self._end(is_outermost)
            self._engine.unmute()
            self._hold.end()

    def _begin(self) -> bool:
        is_outermost = get_ident() not in self._began
        self._began.setdefault(get_ident(), thread_time())
        return is_outermost

    def _end(self, is_outermost: bool) -> None:
        if is_outermost:
            self._finished_seconds += thread_time() - self._began.pop(get_ident())
