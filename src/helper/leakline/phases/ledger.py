"""Keeps the phases' counts, and puts them into the run file."""

from __future__ import annotations

from time import process_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..recording.records import PhaseRecord, SampleRecord
    from .catalog import Catalog
    from .interface import Counters
    from .phase import Moment, Phase

#: Enough to measure a rate by a coarse clock.
_FEWEST_HOT_ITERATIONS = 5_000


class Ledger:
    def __init__(self, counters: Counters, catalog: Catalog) -> None:
        self._counters, self._catalog = counters, catalog
        #: By counter: what it has risen by while no phase was known for it.
        self._unclaimed: dict[int, int] = {}
        #: By counter, since `review` last ran.
        self._recent: dict[int, int] = {}
        self._reviewed_at = process_time()
        self._unrecorded: dict[Phase, None] = {}
        self._newly_retired: list[Phase] = []
        self._defined = 0

    def update(self) -> None:
        for index, rise in self._counters.take_rises():
            self._recent[index] = self._recent.get(index, 0) + rise
            phase = self._catalog.by_counter.get(index)
            if phase is None:
                self._unclaimed[index] = self._unclaimed.get(index, 0) + rise
            else:
                self.add(phase, rise)
        for index in self._unclaimed.keys() & self._catalog.by_counter.keys():
            self.add(self._catalog.by_counter[index], self._unclaimed.pop(index))

    def add(self, phase: Phase, iterations: int) -> None:
        phase.count += iterations
        self._unrecorded[phase] = None

    def review(self) -> tuple[list[Phase], list[int]]:
        """Retires the hot inner phases. Gives those that have moved lately, and such counters with no phase yet."""
        self.update()
        recent, self._recent = self._recent, {}
        seconds, self._reviewed_at = process_time() - self._reviewed_at, process_time()
        moved: dict[Phase, None] = {}
        unknown = []
        for index in sorted(recent, key=recent.__getitem__, reverse=True):
            phase = self._catalog.by_counter.get(index)
            if phase is None:
                unknown.append(index)
                continue
            moved[phase] = None
            is_hot = recent[index] >= max(_FEWEST_HOT_ITERATIONS, self._counters.hot_rate * seconds)
            if is_hot and not phase.is_chosen and any(outer.has_repeated for outer in phase.within):
                self._retire(phase)
        return list(moved), unknown

    def _retire(self, phase: Phase) -> None:
        if not phase.is_retired:
            phase.is_retired = True
            self._newly_retired.append(phase)
            for index in phase.counters:
                self._counters.table[index].is_retired = True

    def describe(self, moment: Moment, sample: SampleRecord, define: Callable[[PhaseRecord], None]) -> None:
        """Fills in a sample. `define` gets each phase that it names for the first time."""

        def id_of(phase: Phase) -> int:
            if phase.id is None:
                phase.id, self._defined = self._defined, self._defined + 1
                define(_record_of(phase, phase.id))
            return phase.id

        unrecorded, self._unrecorded = self._unrecorded, {}
        sample["iterations"] = [number for phase in unrecorded for number in (id_of(phase), phase.count)]
        sample["at"] = None if moment.at is None else id_of(moment.at)
        if moment.within:
            sample["within"] = list(map(id_of, moment.within))
        if moment.ended:
            sample["ended"] = list(map(id_of, moment.ended))
        if self._newly_retired:
            sample["uncounted"], self._newly_retired = list(map(id_of, self._newly_retired)), []


def _record_of(phase: Phase, phase_id: int) -> PhaseRecord:
    return {
        "id": phase_id,
        "kind": phase.kind,
        "file": phase.file,
        "line": phase.line,
        "endLine": phase.end_line,
        "function": phase.function,
        "variable": phase.variable,
        "chosen": phase.is_chosen,
    }
