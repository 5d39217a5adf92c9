"""The expandable rows of the Variables view. Nothing beneath a row is looked at until it is opened."""

from __future__ import annotations

from itertools import count

from ..job import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Sequence

    #: debug-adapter/helper-messages.ts describes the fields.
    Row = dict[str, Any]
    Named = Callable[[], list[Row]]
    Items = Callable[[int, int], list[Row]]

_FIRST_PAGE = 25
#: For a client that does not ask in pages.
_LARGEST_PAGE = 1000

# Ids are never reused, so a request left over from an earlier stop cannot open the wrong row.
_ids = count(1)


def note(name: str, text: str) -> Row:
    return {"name": name, "text": text}


class Nodes:
    def __init__(self) -> None:
        self._nodes: dict[int, tuple[Named, Items | None, int]] = {}

    def add(self, named: Named, items: Items | None = None, item_count: int = 0) -> Row:
        """The fields that make a row expand. `items` gives those of its children that come in pages."""
        node = next(_ids)
        self._nodes[node] = (named, items, item_count)
        return {"node": node, "items": item_count}

    def paged(self, entries: Sequence[Any], to_row: Callable[[Any], Row]) -> Row:
        return self.add(list, lambda start, end: [to_row(entry) for entry in entries[start:end]], len(entries))

    def first_page(self, entries: Sequence[Any], to_row: Callable[[Any], Row], size: int = _FIRST_PAGE) -> list[Row]:
        """For a list whose length is not known until it is opened."""
        size += len(entries) == size + 1  # A row that says "1 more" might as well be that one.
        rows = [to_row(entry) for entry in entries[:size]]
        if len(entries) > size:
            rows.append({**note("(more)", f"{len(entries) - size:,} more"), **self.paged(entries[size:], to_row)})
        return rows

    def children(self, request: dict[str, Any]) -> list[Row]:
        if request["node"] not in self._nodes:
            raise Refusal("That row is out of date. Open it again from the top of the Variables view.")
        named, items, item_count = self._nodes[request["node"]]
        start, wanted, part = request["start"], request["count"], request["filter"]
        end = start + (wanted or _LARGEST_PAGE)
        rows = [] if part == "indexed" else named()
        if part == "named":
            return rows
        before = len(rows)
        rows = rows[start:end]
        if items is not None and end > before:
            rows += items(max(0, start - before), min(item_count, end - before))
        return rows

    def clear(self) -> None:
        self._nodes.clear()
