"""Rows for the program's objects. Each opens into its referrers, its attributes and its entries."""

from __future__ import annotations

from itertools import islice
from types import FrameType

from ...heap.links import ENTRY, attributes_of, key_for
from ...heap.reading.attributes import likely_attribute_readers, read_all
from ...heap.reading.frames import frame_locals, function_name
from ...heap.reading.objects import (
    DEQUE,
    base_named,
    is_a,
    is_collection,
    length_of,
    module_globals,
    module_name,
    namespace_of,
    type_name,
)
from ...heap.reading.referents import get_referents
from .growth_rows import site_of, user_frame
from .nodes import note
from .values import is_scalar, is_shared, literal, preview, reachable_size, text_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from ...devices.ledger import ArrayGroup
    from ..memory import Memory
    from .heap_access import HeapAccess
    from .nodes import Nodes, Row

#: How many objects are measured for one row: at most, and once the rows before it have used up a page's share.
_MOST_A_ROW, _FEWEST_A_ROW, _MOST_A_PAGE = 200_000, 200, 500_000
_MOST_REFERRERS = 1000


def spell_link(owner: Any, link: str, child: object) -> str:
    """With the real key or index, which a run file must not hold but the user's own screen may."""
    if link == ENTRY and is_a(owner, dict):
        key = key_for(owner, child)
        return f"[{literal(key) or '…'}]" if key is not None else link
    if link == ENTRY and (type(owner) is list or type(owner) is tuple):
        return next((f"[{index}]" for index, item in enumerate(owner) if item is child), link)
    return link


class ObjectRows:
    def __init__(self, memory: Memory, nodes: Nodes, heap: HeapAccess) -> None:
        self._memory, self._nodes, self._heap = memory, nodes, heap
        self._arrays: list[tuple[ArrayGroup, range]] | None = None
        self._group_of_array: dict[int, ArrayGroup] = {}
        self.start_page()

    def start_page(self) -> None:
        self._left_to_measure = _MOST_A_PAGE

    def row(self, name: str, obj: object, expression: str | None = None) -> Row:
        row: Row = {"name": name, "type": type_name(obj), "text": preview(obj), "expression": expression}
        if is_scalar(obj):
            return row
        length = length_of(obj)
        row["length"] = text_length(obj) if length is None and literal(obj) is None else length
        if not is_shared(obj):
            most = max(_FEWEST_A_ROW, min(_MOST_A_ROW, self._left_to_measure))
            row["bytes"], measured, row["atLeast"] = reachable_size(obj, most, self._buffer_bytes)
            self._left_to_measure -= measured
        group = self._group_of_array.get(id(obj))
        if group is not None:
            row["text"] = f"{group.dtype}{list(group.shape)} on {group.device}"
        [index] = self._heap.keep([obj])
        return {
            **row,
            **self._nodes.add(
                lambda: self._fields(index, expression),
                lambda start, end: self._entries(index, expression, start, end),
                length or 0,
            ),
        }

    def kept_row(self, name: str, index: int) -> Row:
        obj = self._heap.kept[index]
        return {**self.row(name, obj), "site": self.origin(obj), "siteLabel": "made at"}

    def named_rows(self, pairs: Iterable[tuple[str, object]], prefix: str | None) -> list[Row]:
        """`prefix` joins a name to make an expression."""
        variables = dict(pairs)
        entries = list(zip(variables, self._heap.keep(list(variables.values()))))

        def to_row(entry: tuple[str, int]) -> Row:
            return self.row(entry[0], self._heap.kept[entry[1]], None if prefix is None else prefix + entry[0])

        return self._nodes.first_page(entries, to_row, size=100)

    def attributes(self, obj: object) -> dict[str, object]:
        """From Python 3.11 asking for an instance's dict makes one, which stays. So names are guessed first."""
        kind = type(obj)
        before = _field_ids(obj)
        guessed = {name: value for name, value in read_all(obj, likely_attribute_readers(kind)) if id(value) in before}
        if sorted(map(id, [kind, *guessed.values()])) == sorted(before):
            return guessed
        found = {name: value for name, value in attributes_of(obj) if name != "__weakref__"}
        if _field_ids(obj) != before:
            self._heap.forget_walk()
        return found

    def origin(self, obj: object) -> Row | None:
        """The line that allocated the object."""
        memory = self._memory
        stack = memory.devices.stack_of(obj) or memory.engine.stack_of(obj)
        return site_of(memory, user_frame(memory, stack)) if stack else None

    def device_arrays(self) -> list[tuple[ArrayGroup, range]]:
        """Each group with the indexes of its arrays among the kept objects."""
        if self._arrays is None:
            with self._memory.lock:
                groups = self._memory.devices.live_arrays()
            self._memory.snapshot()  # It records the stacks that the count has found.
            self._arrays = [(group, self._heap.keep(group.arrays)) for group in groups]
            for group in groups:
                self._group_of_array.update(dict.fromkeys(map(id, group.arrays), group))
                group.arrays = []
        return self._arrays

    def _buffer_bytes(self, kind: type, objects: list[Any]) -> int:
        if module_name(kind).startswith(("jax", "torch")) and self._memory.devices.active:
            self.device_arrays()
        groups = filter(None, map(self._group_of_array.get, map(id, objects))) if self._group_of_array else ()
        return sum(group.bytes // group.count for group in groups)

    def _fields(self, index: int, expression: str | None) -> list[Row]:
        obj = self._heap.kept[index]
        site = self.origin(obj)
        held_by = {**note("(held by)", "what refers to it"), **self._nodes.add(lambda: self._referrers(index))}
        made_at = [{"name": "(made at)", "site": site, "siteLabel": ""}] if site else []
        if type(obj) is FrameType:
            return [held_by, *self.named_rows(frame_locals(obj).items(), None)]
        return [held_by, *made_at, *self.named_rows(self.attributes(obj).items(), expression and expression + ".")]

    def _entries(self, index: int, expression: str | None, start: int, end: int) -> list[Row]:
        obj: Any = self._heap.kept[index]
        if not is_a(obj, dict):
            is_indexed = expression and (is_a(obj, list) or is_a(obj, tuple))
            items = enumerate(list(islice(_items_of(obj), start, end)), start)
            return [self.row(f"[{at}]", item, f"{expression}[{at}]" if is_indexed else None) for at, item in items]
        rows = []
        for at, (key, value) in enumerate(list(islice(dict.items(obj), start, end)), start):
            text = literal(key)
            if text is not None:
                rows.append(self.row(f"[{text}]", value, expression and f"{expression}[{text}]"))
            else:
                rows.append(self._pair_row(at, key, value))
        return rows

    def _pair_row(self, at: int, key: object, value: object) -> Row:
        """A key that is an object of its own may well be what leaks."""
        pair = self._heap.keep([key, value])
        children = self._nodes.add(lambda: [self.kept_row(name, index) for name, index in zip(("key", "value"), pair)])
        return {**self.row(f"{at}: [{preview(key) or type_name(key)}]", value), **children}

    def _referrers(self, index: int) -> list[Row]:
        kept = self._heap.kept
        found, cut_short = self._heap.ask(lambda heap: (heap.referrers(kept[index], _MOST_REFERRERS), heap.cut_short))
        if not found and not cut_short:
            # Spelling a path can move an instance's attributes into a dict that the walk has not met.
            self._heap.forget_walk()
            found = self._heap.ask(lambda heap: heap.referrers(kept[index], _MOST_REFERRERS))
        names = [_referrer_name(referrer, link, kept[index]) for referrer, link in found]
        entries = list(zip(names, self._heap.keep([referrer for referrer, _ in found])))
        rows = self._nodes.first_page(entries, lambda entry: self._referrer_row(*entry))
        if cut_short:
            return [*rows, note("(incomplete)", "the heap is too large to search all of it")]
        return rows or [note("(nothing)", "no Python object refers to it")]

    def _referrer_row(self, name: str, index: int) -> Row:
        """A module's variables are where the search ends."""
        referrer = self._heap.kept[index]
        module = referrer.get("__name__") if type(referrer) is dict else None
        is_global = type(module) is str and module_globals(module) is referrer
        return note(name, "a global variable") if is_global else self.kept_row(name, index)


def _field_ids(obj: object) -> list[int]:
    """Empty for a collection, whose entries may be millions."""
    return [] if is_collection(obj) else list(map(id, get_referents(obj)))


def _items_of(collection: Any) -> Iterable[object]:
    for kind in (list, tuple, set, frozenset, base_named(type(collection), [DEQUE])):
        if kind is not None and is_a(collection, kind):
            return namespace_of(kind)["__iter__"](collection)  # type: ignore[no-any-return]
    return [child for child in get_referents(collection) if type(child) is type(collection)]


def _referrer_name(referrer: object, link: str, obj: object) -> str:
    if type(referrer) is FrameType:
        return f"{function_name(referrer.f_code)}(){link}"
    is_whole = link[:1] not in (".", "[", " ")
    return link if is_whole else type_name(referrer) + spell_link(referrer, link, obj)
