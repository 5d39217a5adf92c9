"""One look at the heap, from the suspects to the fields of its record."""

from __future__ import annotations

from gc import isenabled
from itertools import chain
from time import monotonic

from .budget import Budget, affordable_objects
from .census import census_of, largest
from .evidence import Evidence, Investigation
from .exclusive import OtherThreadsWaiting
from .free_lists import set_spare_blocks_apart
from .guppy_modules import load_guppy
from .imported_code import CodeFilter
from .referents import is_safe_for_other_walkers
from .source_facts import Sources
from .survey import Survey, find_user_files
from .untraced import Untraced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Sequence

    from .subject import Subject, Suspect

#: Why the heap is walked. On any occasion but the first, the largest holders are listed too.
GROWTH, PEAK, MEMORY_ERROR, DEMAND = "growth", "peak", "memory-error", "demand"

_CENSUS_ROWS = 40
#: The rest of the budget is for finding the suspects among the objects, and their paths.
_SHARE_FOR_THE_WALK = 0.6
#: One cache can hide another, as `re` has two.
_MOST_FURTHER_LOOKS = 2


def inspect_heap(
    subject: Subject,
    suspects: list[Suspect],
    seconds: float,
    on_timer: bool,
    occasion: str,
    frames: Sequence[FrameType],
) -> dict[str, Any]:
    """The fields of an `inspection` record, found within a budget of `seconds`."""
    started, keys = monotonic(), _rank(suspects)
    # guppy gives every instance a dict for good, which a program that is to run on for long should be spared.
    wants_guppy = subject.guppy is not None and not on_timer
    guppy = load_guppy(subject.guppy) if wants_guppy and is_safe_for_other_walkers() else None
    looked = _look_with_guppy(subject, keys, seconds, guppy) if guppy else None
    if looked is None:
        guppy, looked = None, _look(subject, keys, seconds, on_timer, {}, None)
    fields, evidence = looked
    sources = Sources(subject.files)
    known_limits: dict[int, int] = {}
    limits, sites = _read_sources(subject, evidence, sources)
    for _ in range(_MOST_FURTHER_LOOKS):
        if not limits or fields["cutShort"] is not None:
            break
        # A limit explains only what nothing else holds, and the walk must know it beforehand to tell.
        known_limits.update(limits)
        again = _look(subject, keys, seconds, on_timer, known_limits, guppy)
        if again[0]["cutShort"] is not None:
            break
        fields, evidence = again
        limits, sites = _read_sources(subject, evidence, sources)
    for step, _, container in evidence.variables:
        if container in limits:
            step["limit"] = limits[container]
    set_spare_blocks_apart(subject, evidence.stacks)
    for step, variable, _ in evidence.variables:
        site = sites[id(variable)]
        if site is not None:
            step.update(definition=site, isUsers=subject.files.is_user(site[0]))
    return {
        **fields,
        "occasion": occasion,
        "paths": evidence.paths,
        "stacks": evidence.stacks,
        "graphs": evidence.graphs,
        "guppySkipped": wants_guppy and guppy is None,
        "collectorEnabled": isenabled(),
        "budget": round(seconds, 3),
        "seconds": round(monotonic() - started, 3),
    }


def _rank(suspects: list[Suspect]) -> list[int]:
    """By bytes and by blocks in turn: a small object that comes steadily can be the cause of all the rest."""
    by_bytes = sorted(suspects, key=lambda suspect: (not suspect.is_steady, -suspect.bytes))
    by_blocks = sorted(suspects, key=lambda suspect: (not suspect.is_steady, -suspect.blocks))
    in_turn = chain.from_iterable(zip(by_bytes, by_blocks))
    return list(dict.fromkeys(suspect.key for suspect in in_turn))


def _look_with_guppy(
    subject: Subject, keys: list[int], seconds: float, guppy: dict[str, Any]
) -> tuple[dict[str, Any], Evidence] | None:
    """None when guppy meets an object that it does not understand."""
    try:
        return _look(subject, keys, seconds, False, {}, guppy)
    except (TypeError, ValueError, KeyError, AttributeError, SystemError):
        return None


def _look(
    subject: Subject,
    keys: list[int],
    seconds: float,
    on_timer: bool,
    limits: dict[int, int],
    guppy: dict[str, Any] | None,
) -> tuple[dict[str, Any], Evidence]:
    user_files, objects = find_user_files(subject), affordable_objects()
    with OtherThreadsWaiting(seconds, subject.helper_thread), Untraced(subject.engine.name):
        budget = Budget(seconds, objects)
        survey = Survey(
            subject,
            user_files,
            budget.part(_SHARE_FOR_THE_WALK),
            limits,
            libraries_last=on_timer,
            guppy=guppy,
            code_to_enter=CodeFilter(subject, {key // 4 for key in keys}),
        )
        try:
            walk = survey.walk
            census = largest(census_of(walk), _CENSUS_ROWS)
            fields = {"method": walk.method, "cutShort": walk.cut_short, "objects": len(walk.objects), "census": census}
            fields.update(complete=survey.is_complete, programRunning=survey.program_is_running)
            return fields, Evidence(subject, survey, Investigation(subject, survey, keys, budget))
        finally:
            survey.close()


def _read_sources(
    subject: Subject, evidence: Evidence, sources: Sources
) -> tuple[dict[int, int], dict[int, tuple[str, int] | None]]:
    """The evident limits, and by the `id` of each variable its definition."""
    variables = {id(variable): variable for _, variable, _ in evidence.variables}
    for variable in variables.values():
        sources.load(variable)
    # Traced by tracemalloc, searching the text would take seconds.
    with OtherThreadsWaiting(1, subject.helper_thread), Untraced(subject.engine.name):
        return _evident_limits(evidence, sources), {key: sources.definition(each) for key, each in variables.items()}


def _evident_limits(evidence: Evidence, sources: Sources) -> dict[int, int]:
    """By `id`, for hand-written caches that are within theirs."""
    found: dict[int, int | None] = {}
    limits = {}
    for step, variable, container in evidence.variables:
        if step.get("entries") and "limit" not in step:
            if id(variable) not in found:
                found[id(variable)] = sources.evident_limit(variable)
            limit = found[id(variable)]
            if limit is not None and step["entries"] <= limit + 1:
                limits[container] = limit
    return limits
