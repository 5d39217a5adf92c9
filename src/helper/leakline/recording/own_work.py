from __future__ import annotations

from _thread import RLock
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
        #: Of the work that is over.
        self.processor_seconds = 0.0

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
        mask, started = block_signals(), thread_time()
        try:
            with self.standing_still(), self.lock:
                work()
        finally:
            self.processor_seconds += thread_time() - started
            restore_signals(mask)

    def in_turn(self, work: Callable[[], None]) -> None:
        """Within `beside_program`."""
        with StandingStill(self._engine, self._hold, self._pauses, takes_turns=True), self.lock:
            work()

    def beside_program(self, work: Callable[[], None]) -> None:
        """On the helper's thread, while the program's time runs on."""
        self._hold.begin()
        self._engine.mute()
        started = thread_time()
        try:
            work()
        finally:
            self.processor_seconds += thread_time() - started
            self._engine.unmute()
            self._hold.end()
