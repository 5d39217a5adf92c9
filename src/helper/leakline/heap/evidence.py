"""Gathers what one walk shows about the growing stacks, as plain data that holds no object of the program."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate, repeat
from operator import is_not

from ..engines.engine import NO_STACK, PYTHON
from .buffers import find_owners
from .graphs import chained_tensors, graph_of, is_tensor_view
from .matching import Matcher
from .objects import is_a, module_globals, module_name, type_name
from .paths import PathFinder, entries_of
from .proxies import Proxies
from .source_facts import SELF, Variable
from .weak_keys import WeakKeys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from .budget import Budget
    from .matching import Match
    from .paths import Path, Step
    from .subject import Subject
    from .survey import Survey

    Fields = dict[str, Any]

_MOST_KEYS = 2000
_MOST_PATHS_A_STACK, _MOST_PATHS = 12, 900
#: This many stacks get paths even after the budget is spent, as the walk would otherwise have been for nothing.
_ALWAYS_TRACED = 50
#: Deeper than this an object is in a chain, and one path stands for all.
_DEEP = 100
#: A stack with fewer live blocks made a container or a buffer, and not the entries.
_FEWEST_NEW_BLOCKS = 3


class Holding:
    """A path to some of a stack's memory."""

    def __init__(self, match: Match, path: Path, size: float, is_owner: bool) -> None:
        self.match = match
        self.path = path
        self.bytes = size
        #: Whether the path ends at an older object whose buffer the stack allocated.
        self.is_owner = is_owner


class Investigation:
    """Follows the stacks' objects back to their roots. Like the survey, it holds the program's objects."""

    def __init__(self, subject: Subject, survey: Survey, keys: list[int], budget: Budget) -> None:
        """Keys are those of `GrowthTracker.live`, the most important first."""
        self._subject = subject
        self._survey = survey
        #: The bytes of each stack that are unreachable.
        self.garbage: dict[int, float] = {}
        self.holdings: list[Holding] = []
        matcher = Matcher(subject, survey.walk, keys[:_MOST_KEYS])
        self.matches = matcher.matches
        matcher.find_objects(budget.part(0.6))
        find_owners(subject, survey.walk, self.matches, budget.part(0.6))
        # With no stack there is the main script's code too, which was compiled before any frame ran.
        live = subject.live
        python_keys = [key for key in keys if key % 4 == PYTHON and key in live]
        new_stacks = {key // 4 for key in python_keys if live[key][1] >= _FEWEST_NEW_BLOCKS} - {NO_STACK}
        many = [match for match in self.matches.values() if match.live_blocks >= _FEWEST_NEW_BLOCKS]
        # Device arrays are known to be new only by their buffers.
        found = {key for match in many if match.stack != NO_STACK for key in match.objects.keys() - match.owners}
        stack_of = subject.engine.stack_of
        self.is_new: Callable[[object], bool] = lambda obj: id(obj) in found or stack_of(obj) in new_stacks
        self.graphs: list[tuple[Path, int]] = []
        self._find_paths(budget)

    def _find_paths(self, budget: Budget) -> None:
        walk, finder = self._survey.walk, PathFinder(self._survey, self.is_new)
        weak_keys = WeakKeys(self._survey, self.is_new)
        proxies = Proxies(self._survey, self._subject.engine, self.is_new, budget.part(0.25))

        def trace(position: int, blocks: int = 1) -> tuple[list[int], object]:
            path, pinned_key = weak_keys.trace(position)
            holder = proxies.real_holder(path[0], blocks)
            return (path, pinned_key) if holder is None else weak_keys.trace(holder)

        tensors = sorted(chained_tensors(walk), key=lambda pair: -pair[1])[:3]
        wanted = {id(tensor) for tensor, _ in tensors}.union(*(match.objects for match in self.matches.values()))
        positions = walk.positions_of(wanted)
        chained = [(trace(positions[id(tensor)]), length) for tensor, length in tensors]
        traced: list[tuple[Match, tuple[list[int], object], float, bool]] = []
        tracing = budget.part(0.5)
        for rank, match in enumerate(self.matches.values()):
            reachable = sorted((positions[found], size) for found, size in match.objects.items())
            first_garbage = bisect_left(reachable, (self._survey.garbage_from, 0))
            self.garbage[match.stack] = sum(size for _, size in reachable[first_garbage:])
            if len(traced) < _MOST_PATHS and (rank < _ALWAYS_TRACED or not tracing.is_spent()):
                count = 1 if rank >= _ALWAYS_TRACED else 3 if tracing.is_spent() else _MOST_PATHS_A_STACK
                for position, size in self._sample(reachable[:first_garbage], count).items():
                    is_owner = id(walk.objects[position]) in match.owners
                    traced.append((match, trace(position, match.live_blocks), size, is_owner))
        self.graphs = [(finder.describe(*path), length) for path, length in chained]
        self.holdings = [Holding(match, finder.describe(*path), size, owns) for match, path, size, owns in traced]

    def _sample(self, objects: list[tuple[int, float]], count: int) -> dict[int, float]:
        """Positions at even steps through the bytes, with the bytes that each stands for."""
        if len(objects) > count:
            ends = list(accumulate(size for _, size in objects))
            step = ends[-1] / count
            objects = [(objects[bisect_left(ends, (index + 0.5) * step)][0], step) for index in range(count)]
        sample: dict[int, float] = {}
        first_deep = None
        for position, size in objects:
            if self._survey.walk.depth_of(position) > _DEEP:
                position = first_deep = first_deep or position
            sample[position] = sample.get(position, 0) + size
        return sample


class Evidence:
    """The `paths` and `stacks` of an inspection record."""

    def __init__(self, subject: Subject, survey: Survey, investigation: Investigation) -> None:
        self.paths: list[Fields] = []
        self.stacks: list[Fields] = []
        #: For the source to tell more about: the fields of a step, its variable, and the `id` of its object.
        self.variables: list[tuple[Fields, Variable, int]] = []
        self._path_ids: dict[tuple[object, ...], int] = {}
        self._known_variables: dict[tuple[int, str], Variable] = {}
        self._stack_of = subject.engine.stack_of
        self._is_new = investigation.is_new
        self._limits = survey.walk.limits
        held: dict[int, dict[int, float]] = {}
        for holding in investigation.holdings:
            paths = held.setdefault(holding.match.stack, {})
            path = self._add_path(holding.path, holding.is_owner)
            paths[path] = paths.get(path, 0) + holding.bytes
        for stack, match in investigation.matches.items():
            self._add_stack(match, held.get(stack, {}), investigation.garbage[stack], survey.is_complete)
        self.graphs = [(self._add_path(path, True), length) for path, length in investigation.graphs]

    def _add_path(self, path: Path, is_owner: bool) -> int:
        """Like paths are merged: those that read alike, and whose objects are old and new alike."""
        are_new = [self._is_new(step.object) for step in path.steps]
        key = (path.text, is_owner, type_name(path.steps[-1].object), *are_new)
        if key not in self._path_ids:
            self._path_ids[key] = len(self.paths)
            steps = list(map(self._step_fields, path.steps, are_new))
            for step, step_fields, is_new in zip(path.steps, steps, are_new):
                if is_new and step.is_entry:
                    break
                self._add_variables(step, step_fields)
            fields: Fields = {"root": path.root, "steps": steps}
            if is_owner:
                fields["endsAtOwner"] = True
            if any(graph_of(step.object) is not None for step in path.steps):
                fields["hasGraph"] = True
            if any(is_tensor_view(step.object) for step in path.steps):
                fields["hasTensorView"] = True
            if path.pinned_key is not None:
                fields["pinnedKey"] = {"type": type_name(path.pinned_key), "stack": self._stack_of(path.pinned_key)}
            self.paths.append(fields)
        return self._path_ids[key]

    def _step_fields(self, step: Step, is_new: bool) -> Fields:
        obj = step.object
        fields = {
            "text": step.text,
            "type": _kind_of(step),
            "isEntry": step.is_entry or None,
            "isNew": is_new or None,
            "repeats": step.repeats if step.repeats > 1 else None,
            "entries": _filled_slots(obj) if type(obj) is list and id(obj) in self._limits else entries_of(obj),
            "limit": self._limits.get(id(obj)),
            "stack": None if obj is None else self._stack_of(obj),
        }
        return {name: value for name, value in fields.items() if value is not None}

    def _add_variables(self, step: Step, fields: Fields) -> None:
        names = [(step.name, step.owner)] if step.name is not None and step.owner is not None else []
        if "entries" in fields and module_name(type(step.object)) not in ("builtins", "collections", "functools"):
            names.append((SELF, step.object))
        for name, owner in names:
            if (id(owner), name) not in self._known_variables:
                self._known_variables[id(owner), name] = Variable(name, owner)
            self.variables.append((fields, self._known_variables[id(owner), name], id(step.object)))

    def _add_stack(self, match: Match, held: dict[int, float], garbage: float, is_complete: bool) -> None:
        found = match.bytes_found
        unreferenced = sum(match.unreferenced.values())
        is_searched = is_complete and match.searched
        # What else the found objects allocated, such as an instance's values, shares their fate.
        if found < match.python_bytes / 10 and match.blocks_found < match.python_blocks / 10:
            whole: float = match.python_bytes
            unreferenced += whole - found
        elif match.stack == NO_STACK:
            # Blocks with no stack have nothing in common, so a few of them say nothing about the rest.
            whole = max(found, match.live_bytes)
        else:
            whole = found
        if whole <= 0 or not (found or is_searched):
            return
        types = sorted(match.types.items(), key=lambda item: -item[1][1])[:8]
        self.stacks.append(
            {
                "stack": match.stack,
                "types": [(name, round(count), round(size)) for name, (count, size) in types],
                "blocks": match.live_blocks,
                "held": [(path, round(size / whole, 4)) for path, size in held.items()],
                "spare": round(match.spare / whole, 4),
                "garbage": round(garbage / whole, 4),
                "unreferenced": round(unreferenced / whole, 4) if is_searched else 0,
            }
        )


def _filled_slots(ring: list[object]) -> int:
    """A ring buffer has its full length from the start."""
    return sum(map(is_not, ring, repeat(None)))


def _kind_of(step: Step) -> str:
    obj = step.object
    if step.owner is None and type(obj) is dict and module_globals(step.text) is obj:
        return "module"
    return "type" if is_a(obj, type) else "" if obj is None else type_name(obj)
