"""The sections of the Variables view that look at the whole heap, and the console's `why`."""

from __future__ import annotations

from ...engines.engine import NO_STACK
from ...heap.census import add_up
from ...heap.reading.objects import name_of_type, total_size
from ...heap.survey import GARBAGE, NATIVE, OWN
from .growth_rows import import_detector, live_totals, site_of, user_frame
from .nodes import note
from .object_rows import spell_link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ...devices.ledger import ArrayGroup
    from ...heap.census import Census
    from ...heap.paths import Step
    from ...heap.queries import Heap, HeldPath
    from ..memory import Memory
    from .heap_access import HeapAccess
    from .history import History
    from .nodes import Nodes, Row
    from .object_rows import ObjectRows

_OWN_TYPES = __name__.partition(".")[0] + "."


class HeapRows:
    def __init__(self, memory: Memory, nodes: Nodes, heap: HeapAccess, objects: ObjectRows) -> None:
        self._memory, self._nodes, self._heap, self._objects = memory, nodes, heap, objects

    def holders(self) -> list[Row]:
        memory = self._memory
        is_import = import_detector(memory)
        with memory.lock:
            suspects = [each for each in memory.growth.suspects() if not is_import(user_frame(memory, each.stack))]
        holders = self._heap.ask(lambda heap: heap.paths_to(suspects))
        rows = list(map(self._path_row, holders))
        unexplained = sum(suspect.bytes for suspect in suspects) - sum(holder.bytes for holder in holders)
        if unexplained > max(4096, sum(holder.bytes for holder in holders)):
            cut_short = self._heap.ask(lambda heap: heap.cut_short)
            reason = "the heap is too large to search all of it" if cut_short else "held by native code, or garbage"
            rows.insert(0, {**note("(no holder found)", reason), "bytes": int(unexplained)})
        return rows or [note("(none)", "nothing has grown lately")]

    def growing_types(self, history: History) -> list[Row]:
        census, cut_short = self._heap.ask(lambda heap: (heap.census(), heap.cut_short))
        since, before = history.replace_census(census)
        after = census if since else self._heap.ask(_census_without_imports(self._memory))
        changes = []
        for name, (count, size) in after.items():
            old_count, old_size = before.get(name, (0, 0))
            if (count > old_count or size > old_size) and not name.startswith(_OWN_TYPES):
                changes.append((size - old_size, count - old_count, census[name][0], name))

        def to_row(change: tuple[int, int, int, str]) -> Row:
            size, count, total, name = change
            row = {"name": name, "change": {"bytes": size, "count": count, "unit": "object"}}
            return {**row, "text": f"{total:,} in all", **self._nodes.add(lambda: self._instances(name))}

        rows = self._nodes.first_page(sorted(changes, reverse=True), to_row) or [note("(none)", "no type has grown")]
        if since != history.stops - 1:
            rows.insert(0, note("(since)", f"stop {since} of {history.stops}" if since else "the start"))
        if cut_short:
            rows.insert(0, note("(incomplete)", "the heap is too large to count all of it"))
        return rows

    def device_arrays(self) -> list[Row]:
        """One line of the user's makes arrays through several stacks, such as the call that compiles."""
        alike: dict[object, list[tuple[ArrayGroup, range]]] = {}
        for group, arrays in self._objects.device_arrays():
            key = (group.dtype, group.shape, group.device, user_frame(self._memory, group.stack))
            alike.setdefault(key, []).append((group, arrays))

        def size(entries: list[tuple[ArrayGroup, range]]) -> int:
            return sum(group.bytes for group, _ in entries)

        def to_row(entries: list[tuple[ArrayGroup, range]]) -> Row:
            first = entries[0][0]
            arrays = list(enumerate(index for _, indexes in entries for index in indexes))
            return {
                "name": f"{first.dtype}{list(first.shape)}",
                "bytes": size(entries),
                "text": f"{sum(group.count for group, _ in entries):,} on {first.device}",
                "site": site_of(self._memory, user_frame(self._memory, first.stack)),
                "siteLabel": "made at",
                **self._nodes.paged(arrays, lambda array: self._objects.kept_row(f"[{array[0]}]", array[1])),
            }

        rows = self._nodes.first_page(sorted(alike.values(), key=size, reverse=True), to_row)
        return rows or [note("(none)", "no array is alive")]

    def why(self, index: int) -> dict[str, Any]:
        path, cut_short = self._heap.ask(lambda heap: (heap.path_to(self._heap.kept[index]), heap.cut_short))
        if path is None or path.root in (GARBAGE, OWN) or (path.root == NATIVE and len(path.steps) == 1):
            return {"path": None, "cutShort": bool(cut_short)}
        rows = [self._objects.row(text, step.object) for text, step in zip(_spell(path.steps), path.steps)]
        return {"path": rows, "cutShort": False}

    def _path_row(self, holder: HeldPath) -> Row:
        """The adapter replaces it with the child for the step that grows."""
        steps = self._nodes.paged(range(len(holder.path.steps)), lambda step: self._holder_row(holder, step))
        return {"name": holder.path.text, "bytes": int(holder.bytes), "path": holder.fields, **steps}

    def _holder_row(self, holder: HeldPath, grows: int) -> Row:
        steps = holder.path.steps
        site = self._objects.origin(steps[-1].object)
        row = self._objects.row("".join(_spell(steps[: grows + 1])), steps[grows].object)
        if holder.path.root == NATIVE and holder.bytes > 2 * row.get("bytes", 0):
            # Nothing tells such objects apart by their path, so one stands for all.
            row.update(bytes=int(holder.bytes), atLeast=False, length=None, text="many objects, of which this is one")
        return {**row, "site": site, "siteLabel": "filled by" if row.get("length") else "made at"}

    def _instances(self, name: str) -> list[Row]:
        """From the last found, which are the deepest, and in a container the newest."""
        groups = self._heap.ask(lambda heap: heap.objects_by_type())
        kept = self._heap.keep([obj for kind, group in groups if name_of_type(kind) == name for obj in group][::-1])
        return self._nodes.first_page(kept, lambda index: self._objects.kept_row(f"[{index - kept.start}]", index))


def _census_without_imports(memory: Memory) -> Callable[[Heap], Census]:
    """With no earlier census to subtract, what Python's start and the imports made would bury the rest."""
    is_import_line = import_detector(memory)
    stacks = {key // 4 for key in live_totals(memory)} - {NO_STACK}
    later = {stack for stack in stacks if not is_import_line(user_frame(memory, stack))}
    later = {stack for stack in later if not memory.is_import(stack)}
    stack_of = memory.engine.stack_of

    def count(heap: Heap) -> Census:
        groups = ((kind, [obj for obj in group if stack_of(obj) in later]) for kind, group in heap.objects_by_type())
        return add_up((kind, len(group), total_size(kind, group)) for kind, group in groups if group)

    return count


def _spell(steps: list[Step]) -> list[str]:
    return [spell_link(step.owner, step.text, step.object) for step in steps]
