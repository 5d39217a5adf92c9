"""One look at the heap, from the suspects to the fields of its record."""

from __future__ import annotations

from gc import isenabled
from itertools import chain
from sys import getallocatedblocks
from time import monotonic

from .budget import Budget, room_left
from .census import census_of, largest
from .exclusive import OtherThreadsWaiting
from .explaining.evidence import Evidence
from .explaining.free_lists import set_spare_blocks_apart
from .explaining.investigation import Investigation
from .explaining.matching import SuspectsMet
from .guppy_modules import load_guppy
from .reading.referents import is_safe_for_other_walkers
from .source.facts import SourceFacts
from .survey import Survey, find_user_files
from .untraced import Untraced
from .walking.imported_code import CodeFilter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Literal, Sequence

    from ..recording.records import InspectionRecord
    from .subject import Subject, Suspect

    #: Why the heap is walked. On any occasion but the first, the largest holders are listed too.
    Occasion = Literal["growth", "peak", "memory-error", "demand"]

FELL_SHORT = ("time", "memory")
_CENSUS_ROWS = 40
#: A smaller one is walked to its end, which gives a whole census.
_BLOCKS_OF_A_LARGE_HEAP = 500_000
#: The rest of the budget is for finding the suspects among the objects, and their paths.
_SHARE_FOR_THE_WALK = 0.6
#: One cache can hide another, as `re` has two.
_MOST_FURTHER_LOOKS = 2


def inspect_heap(
    subject: Subject,
    suspects: list[Suspect],
    seconds: float,
    on_timer: bool,
    occasion: Occasion,
    frames: Sequence[FrameType],
) -> InspectionRecord:
    """The fields of an `inspection` record. `frames` are those that an error has left, outermost first."""
    started, user_files = monotonic(), find_user_files(subject, frames).union(subject.files.notebook)
    suspects = _ranked(suspects)
    source = SourceFacts(subject, user_files)
    known_limits: dict[int, int] = {}
    may_stop_early = occasion in ("growth", "peak") and getallocatedblocks() > _BLOCKS_OF_A_LARGE_HEAP

    def look(guppy: dict[str, Any] | None) -> tuple[InspectionRecord, Evidence]:
        room = room_left()
        with OtherThreadsWaiting(seconds, subject.helper_thread), Untraced(subject.engine.name):
            budget = Budget(seconds, room)
            survey = Survey(
                subject,
                user_files,
                budget.part(_SHARE_FOR_THE_WALK),
                known_limits,
                left_frames=frames,
                libraries_last=on_timer or occasion != "growth",
                guppy=guppy,
                code_to_enter=CodeFilter(subject, {suspect.stack for suspect in suspects}),
                has_enough=SuspectsMet(subject, suspects) if may_stop_early else None,
            )
            try:
                return _findings(subject, survey, suspects, budget, lists_largest=occasion != "growth")
            finally:
                survey.close()

    # guppy gives every instance a dict for good, which a program that runs on, or is short of memory, must be spared.
    wants_guppy = subject.guppy is not None and not on_timer and occasion != "memory-error"
    guppy = load_guppy(subject.guppy) if wants_guppy and is_safe_for_other_walkers() else None
    try:
        fields, evidence = look(guppy)
    except (TypeError, ValueError, KeyError, AttributeError, SystemError):
        if guppy is None:
            raise
        # It has met an object that it does not understand.
        guppy = None
        fields, evidence = look(guppy)
    limits = source.annotate(evidence)
    for _ in range(_MOST_FURTHER_LOOKS):
        if not limits or fields["cutShort"] in FELL_SHORT:
            break
        # A limit explains only what nothing else holds, and the walk must know it beforehand to tell.
        known_limits.update(limits)
        again = look(guppy)
        if again[0]["cutShort"] in FELL_SHORT:
            break
        fields, evidence = again
        limits = source.annotate(evidence)
    set_spare_blocks_apart(subject, evidence.stacks)
    return {
        **fields,
        "occasion": occasion,
        "paths": evidence.paths,
        "stacks": evidence.stacks,
        "graphs": evidence.graphs,
        "largest": evidence.largest,
        "functions": source.functions,
        "guppySkipped": wants_guppy and guppy is None,
        "collectorEnabled": isenabled(),
        "budget": round(seconds, 3),
        "seconds": round(monotonic() - started, 3),
    }


def _ranked(suspects: list[Suspect]) -> list[Suspect]:
    """By bytes and by blocks in turn: a small object that comes steadily can be the cause of all the rest."""
    by_bytes = sorted(suspects, key=lambda suspect: -suspect.bytes)
    by_blocks = sorted(suspects, key=lambda suspect: (not suspect.is_steady, -suspect.blocks))
    return list(dict.fromkeys(chain.from_iterable(zip(by_bytes, by_blocks))))


def _findings(
    subject: Subject, survey: Survey, suspects: list[Suspect], budget: Budget, lists_largest: bool
) -> tuple[InspectionRecord, Evidence]:
    """The investigation refers to the program's objects, so it must be gone before the other threads run."""
    investigation = Investigation(subject, survey, suspects, budget, lists_largest)
    return _fields_of(survey), Evidence(subject, survey, investigation)


def _fields_of(survey: Survey) -> InspectionRecord:
    walk = survey.walk
    return {
        "method": walk.method,
        "cutShort": walk.cut_short,
        "objects": len(walk.objects),
        "census": largest(census_of(walk), _CENSUS_ROWS),
        "complete": survey.is_complete,
        "programRunning": survey.program_is_running,
    }
