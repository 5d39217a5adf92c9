"""Gathers what one walk shows, as plain data that holds no object of the program."""

from __future__ import annotations

from ...engines.engine import NO_STACK
from ..links import ENTRY, key_for
from ..paths import entries_of
from ..reading.objects import file_of, is_a, is_collection, module_name, type_name
from ..source.variables import SELF, Hop, variable_of
from .matching import FAIR_SAMPLE
from .path_fields import PathDescriber

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...recording.records import InspectionPaths, InspectionPathsSteps, InspectionStacks
    from ..paths import Path, Step
    from ..source.variables import Variable
    from ..subject import Subject
    from ..survey import Survey
    from .investigation import Investigation
    from .matching import Match

#: A dict with no more keys than this may be a record, whose fields the source names.
_MOST_FIELDS = 32


class Evidence:
    """The `paths`, `stacks`, `graphs` and `largest` of an inspection record."""

    def __init__(self, subject: Subject, survey: Survey, investigation: Investigation) -> None:
        self.paths: list[InspectionPaths] = []
        self.stacks: list[InspectionStacks] = []
        #: For the source to tell more about: the fields of a step, its variable, and the `id` of its object.
        self.variables: list[tuple[InspectionPathsSteps, Variable, int]] = []
        #: And the fields of a path, with its links.
        self.routes: list[tuple[InspectionPaths, list[Hop]]] = []
        self._path_ids: dict[tuple[object, ...], int] = {}
        self._known_variables: dict[tuple[int, str], Variable] = {}
        self._newness, self._slight = investigation.newness, investigation.slight
        self._describe = PathDescriber(subject.engine.stack_of, survey.walk.limits)
        held: dict[int, dict[int, float]] = {}
        for holding in investigation.holdings:
            paths = held.setdefault(holding.match.stack, {})
            path = self._add_path(holding.path, holding.is_owner, holding.match.stack)
            paths[path] = paths.get(path, 0) + holding.bytes
        for stack, garbage in investigation.garbage.items():
            self._add_stack(investigation.matches[stack], held.get(stack, {}), garbage, survey.is_complete)
        self.graphs = [(self._add_path(path, True), length) for path, length in investigation.graphs]
        self.largest = [(self._add_path(path, False), size) for path, size in investigation.largest]

    def _add_path(self, path: Path, is_owner: bool, stack: int | None = None) -> int:
        """Like paths are merged: those that read alike, and whose objects are old and new alike.

        `stack` is the one whose memory the path leads to.
        """
        steps, hops = path.steps, list(map(_hop_of, path.steps))
        are_new = [stack is not None and self._newness.is_new_beside(stack, step.object) for step in steps]
        is_slight = stack in self._slight
        key = (
            path.text,
            is_owner,
            is_slight,
            stack is None,
            type_name(steps[-1].object),
            *are_new,
            *(hop.key for hop in hops),
        )
        if key not in self._path_ids:
            self._path_ids[key] = len(self.paths)
            fields = self._describe(path, is_owner, are_new)
            for step, step_fields, hop, is_new in zip(steps, fields["steps"], hops, are_new):
                if is_slight or (is_new and step.is_entry):
                    break
                self._add_variables(step, step_fields, hop)
            self.paths.append(fields)
            if stack is not None and not is_slight:
                # What a collection's own buffer holds is its entries.
                has_entries = is_collection(steps[-1].object) or type_name(steps[-1].object) in (
                    "str",
                    "bytes",
                    "bytearray",
                )
                is_buffer = has_entries and (is_owner or not any(hop.is_entry for hop in hops))
                # Code that follows one round of a chain follows them all.
                route = [each for step, hop in zip(steps, hops) for each in [*map(_hop_of, step.round)] or [hop]]
                self.routes.append((fields, route + [Hop(is_entry=True)] * is_buffer))
        return self._path_ids[key]

    def _add_variables(self, step: Step, fields: InspectionPathsSteps, hop: Hop) -> None:
        if "entries" in fields and module_name(type(step.object)) not in ("builtins", "collections", "functools"):
            self.variables.append((fields, self._variable(SELF, step.object), id(step.object)))
        if step.name is not None and step.owner is not None:
            hop.variable = self._variable(step.name, step.owner)
            self.variables.append((fields, hop.variable, id(step.object)))

    def _variable(self, name: str, owner: object) -> Variable:
        if (id(owner), name) not in self._known_variables:
            self._known_variables[id(owner), name] = variable_of(name, owner)
        return self._known_variables[id(owner), name]

    def _add_stack(self, match: Match, held: dict[int, float], garbage: float, is_complete: bool) -> None:
        found = match.bytes_found
        unreferenced = sum(match.unreferenced.values())
        is_searched = is_complete and match.searched
        if not is_searched and len(match.objects) >= FAIR_SAMPLE:
            whole: float = sum(match.objects.values())
        elif found < match.python_bytes / 10 and (match.unreferenced or match.blocks_found < match.python_blocks / 10):
            whole = match.python_bytes
            unreferenced += whole - found
        elif match.stack == NO_STACK:
            # Blocks with no stack have nothing in common, so a few of them say nothing about the rest.
            whole = max(found, match.live_bytes)
        else:
            # What else the found objects allocated, such as an instance's values, shares their fate.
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


def _hop_of(step: Step) -> Hop:
    owner = step.owner
    if step.name is not None:
        return Hop(step.name, class_file=file_of(type(owner)))
    if is_a(owner, tuple) and not step.is_entry:
        return Hop(is_entry=True, key=int(step.text[1:-1]) if step.text[1:-1].isdigit() else None)
    key = key_for(owner, step.object) if is_a(owner, dict) and (entries_of(owner) or 0) <= _MOST_FIELDS else None
    hop = Hop(is_entry=step.is_entry, key=key if type(key) is str else None)
    hop.is_value = is_a(owner, dict) and step.text == ENTRY
    return hop
