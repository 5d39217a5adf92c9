from __future__ import annotations

import sys
from _thread import get_ident
from sys import _current_frames, _getframe

from ..source.tracebacks import drop_own_frames
from ..system.clocks import thread_time
from ..system.main_thread import main_thread
from .catalog import Catalog
from .entries import Entries
from .interface import CALLS, RING_ALARM, RING_BOUNDARY, RING_RAISED
from .ledger import Ledger
from .phase import Moment
from .running_frames import ThreadPhases
from .schedule import Schedule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Callable, Protocol

    from ..source.source_files import SourceFiles
    from .entries import Entry
    from .interface import Counters
    from .phase import Phase

    class Recording(Protocol):
        """What the tracker asks of the recording."""

        def now(self) -> float: ...

        def work(self, *steps: Callable[[], None]) -> None:
            """Runs them as the helper's own work."""

        def sample(self, moment: Moment, is_closing: bool) -> float:
            """Gives the snapshot's cost."""

        def entry_began(self) -> None: ...

        def went_round(self, phase: Phase) -> None: ...

        def entry_ended(self, kind: str, iterations: int, seconds: float) -> None: ...


#: More calls than a snapshot nests. A RecursionError in the middle of one would end the recording.
_HEADROOM = 30


class PhaseTracker:
    """Answers the counters' rings. It is the only code of ours that runs in the program's frames."""

    def __init__(
        self, counters: Counters, files: SourceFiles, step: tuple[str, int] | None, recording: Recording
    ) -> None:
        self._counters, self._files, self._recording = counters, files, recording
        self._catalog = Catalog(counters, files, step)
        self._listener: Callable[[Phase, FrameType | None], None] | None = None
        self._begin()

    def _begin(self) -> None:
        self.ledger = Ledger(self._counters, self._catalog)
        self._entries = Entries(self._counters)
        self._schedule = Schedule(self._counters, self._recording.now())
        self._main_thread = main_thread()

    def start(self) -> bool:
        """False if nothing can be counted."""
        return self._counters.start(self._ring)

    def stop(self) -> None:
        self._counters.stop()

    def restart_after_fork(self) -> None:
        self._counters.count_afresh()
        for phase in self.known():
            phase.reset()
        for phase in self.phases_around(_getframe().f_back):
            phase.is_inherited = True
        self._begin()

    def known(self) -> list[Phase]:
        return list(dict.fromkeys(list(self._catalog.by_counter.values())))

    def is_running(self, phase: Phase) -> bool:
        """As far as the last snapshot showed."""
        return phase in self._entries.open

    def is_in_loop(self) -> bool:
        """True also in a long first iteration, before any boundary."""
        return any(phase is not None and phase.kind == "loop" for phase in list(self._entries.open))

    def phases_around(self, frame: FrameType | None) -> list[Phase]:
        """Innermost first."""
        return list(ThreadPhases(self._catalog, self._files, frame).places)

    def listen(self, listener: Callable[[Phase, FrameType | None], None] | None) -> None:
        """It is told of every boundary, which makes them slow."""
        self._listener = listener
        self._counters.settings.rings_at_each_boundary = listener is not None

    def poll(self) -> None:
        """On the helper's thread."""
        moved, unknown = self.ledger.review()
        running = dict.fromkeys(moved + [phase for phase in self._entries.open if phase is not None])
        self._schedule.arm_those_due(running, unknown, self._recording.now())

    def look_around(self) -> Moment:
        """For a snapshot that is at no boundary."""
        started = thread_time()
        within: dict[Phase, None] = {}
        for thread, frame in _current_frames().items():
            found = ThreadPhases(self._catalog, self._files, frame)
            if not within.keys() >= found.places.keys() or thread == self._main_thread:
                self._follow(found, thread)
                within.update(dict.fromkeys(found.places))
        return Moment(None, list(within), [], thread_time() - started)

    def _ring(self, reason: int, value: int, code: CodeType) -> None:
        try:
            _descend(_HEADROOM)
            frame = _getframe().f_back
            while frame is not None and self._files.is_own(frame.f_code.co_filename):
                frame = frame.f_back
            if reason not in (RING_ALARM, RING_BOUNDARY):
                self._recording.work(lambda: self._at_ends(value, reason == RING_RAISED))
                return
            # From 3.12 a call's frame is on the stack already.
            is_call = self._counters.table[value].offset == CALLS
            outer = frame.f_back if frame is not None and is_call and sys.version_info >= (3, 12) else frame
            if reason == RING_ALARM:
                self._recording.work(lambda: self._at_alarm(value, code, outer))
            phase, listener = self._catalog.by_counter.get(value), self._listener
            if phase is not None and listener is not None:
                self._recording.work(self.ledger.update)
                listener(phase, frame)
        except BaseException as error:
            drop_own_frames(error, self._files)
            raise

    def _at_alarm(self, index: int, code: CodeType, frame: FrameType | None) -> None:
        started = thread_time()
        self._catalog.of(code)
        phase, counter = self._catalog.by_counter.get(index), self._counters.table[index]
        if phase is None:
            # Such as an exception handler's jump back, or a template that names a file which does not exist.
            counter.is_retired = True
            return
        if not counter.count and not counter.counts_all_calls:
            # It rang only for being in a named file.
            counter.alarm = 1
            return
        found = ThreadPhases(self._catalog, self._files, frame, phase)
        self._follow(found, get_ident())
        entry = self._entries.open.get(phase)
        is_new_entry = entry is not None and not entry.has_had_boundary
        if entry is not None:
            entry.has_had_boundary = True
        cost = self._recording.sample(Moment(phase, phase.within, [], thread_time() - started), False)
        self._schedule.sampled(phase, self._recording.now(), cost)
        if is_new_entry and not phase.is_nested:
            self._recording.entry_began()
        elif phase.kind in ("calls", "loop") and not phase.is_nested:
            self._recording.went_round(phase)

    def _follow(self, found: ThreadPhases, thread: int) -> None:
        now, phases = self._recording.now(), list(found.places)
        self.ledger.update()
        for depth, (phase, place) in enumerate(found.places.items()):
            phase.within = phases[depth + 1 :]
            if place is not None:
                self._entries.follow(phase, place, now)
        if found.outermost is not None and thread == self._main_thread:
            self._entries.follow_frame(found.outermost, now)

    def _at_ends(self, slots: int, by_exception: bool) -> None:
        now = self._recording.now()
        self.ledger.update()
        entries = self._entries.close(slots)
        for entry in entries:
            if entry.phase is not None and entry.phase.tests_at_end and not by_exception:
                self.ledger.add(entry.phase, 1)
        entries = [entry for entry in entries if self._deserves_snapshot(entry, now)]
        if not entries:
            return
        # The outermost comes first.
        phases = sorted((entry.phase for entry in entries if entry.phase), key=lambda phase: len(phase.within))
        outermost = phases[0] if phases else None
        within = outermost.within if outermost else []
        cost = self._recording.sample(Moment(None if by_exception else outermost, within, phases), True)
        seconds = max(now - entry.seen_at for entry in entries if entry.phase is outermost)
        iterations = self._schedule.iterations_of_entry(outermost, now) if outermost else 0
        for phase in phases:
            self._schedule.ended(phase, now, cost / len(phases))
        self._recording.entry_ended(outermost.kind if outermost else "frame", iterations, seconds)

    def _deserves_snapshot(self, entry: Entry, now: float) -> bool:
        phase = entry.phase
        if phase is not None:
            # A statement that makes a single call, such as `model(batch)`, drives no phase.
            has_gone_round = phase.count > 0 if phase.is_loop else phase.count - entry.first_count >= 2
            if phase.is_retired or not has_gone_round or entry.is_one_of_a_crowd:
                return False
        return self._schedule.end_deserves_snapshot(phase, now - entry.seen_at)


def _descend(calls: int) -> int:
    """Raises RecursionError where there is no room. Through `map`, since calls in C have a limit of their own."""
    return calls and sum(map(_descend, (calls - 1,)))
