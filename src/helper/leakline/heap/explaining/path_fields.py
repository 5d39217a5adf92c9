"""A path as a record gives it, which is also how the debugger sends it."""

from __future__ import annotations

from itertools import repeat
from operator import is_not

from ..paths import entries_of
from ..reading.objects import is_a, module_globals, type_name
from .buffers import has_native_fields
from .graphs import graph_of, is_array_view, is_tensor_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ...recording.records import InspectionPaths, InspectionPathsSteps
    from ..paths import Path, Step


class PathDescriber:
    def __init__(self, stack_of: Callable[[object], int | None], limits: dict[int, int]) -> None:
        self._stack_of, self._limits = stack_of, limits

    def __call__(self, path: Path, is_owner: bool, are_new: list[bool]) -> InspectionPaths:
        steps = path.steps
        fields: InspectionPaths = {
            "root": path.root,
            "steps": list(map(self._step_fields, steps, are_new)),
            "endsAtOwner": is_owner,
            "hasGraph": any(graph_of(step.object) is not None for step in steps),
            "hasTensorView": any(is_tensor_view(step.object) for step in steps),
            "hasArrayView": any(is_array_view(step.owner, step.object) for step in steps if step.name == "base"),
        }
        if path.pinned_key is not None:
            fields["pinnedKey"] = {"type": type_name(path.pinned_key), "stack": self._stack_of(path.pinned_key)}
        return fields

    def _step_fields(self, step: Step, is_new: bool) -> InspectionPathsSteps:
        obj = step.object
        fields: InspectionPathsSteps = {"text": step.text, "type": _kind_of(step)}
        entries = _filled_slots(obj) if type(obj) is list and id(obj) in self._limits else entries_of(obj)
        stack = None if obj is None else self._stack_of(obj)
        # A record has thousands of steps, so defaults are left out.
        if step.is_entry:
            fields["isEntry"] = True
        if is_new:
            fields["isNew"] = True
        if has_native_fields(type(obj)):
            fields["isNative"] = True
        if step.repeats > 1:
            fields["repeats"] = step.repeats
        if entries is not None:
            fields["entries"] = entries
        if id(obj) in self._limits:
            fields["limit"] = self._limits[id(obj)]
        if stack is not None:
            fields["stack"] = stack
        return fields


def _filled_slots(ring: list[object]) -> int:
    """A ring buffer has its full length from the start."""
    return sum(map(is_not, ring, repeat(None)))


def _kind_of(step: Step) -> str:
    obj = step.object
    if step.owner is None and type(obj) is dict and module_globals(step.text) is obj:
        return "module"
    return "type" if is_a(obj, type) else "" if obj is None else type_name(obj)
