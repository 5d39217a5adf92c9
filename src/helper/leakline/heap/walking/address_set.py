from __future__ import annotations

from ..reading.raw_memory import WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

_PAGE_BITS = 12
_WITHIN_PAGE = (1 << _PAGE_BITS) - 1
_BITS = [1 << word for word in range((1 << _PAGE_BITS) // WORD)]


class AddressSet:
    """Objects by address, as a bit for each word of a page. A `set` of their ids would take more than they do."""

    def __init__(self) -> None:
        self._pages: dict[int, int] = {}

    def __contains__(self, address: int) -> bool:
        bit = _BITS[(address & _WITHIN_PAGE) // WORD]
        return not address % WORD and bool(self._pages.get(address >> _PAGE_BITS, 0) & bit)

    def add_new(self, objects: Iterable[object]) -> list[object]:
        """Gives those that were not yet in the set, in their order."""
        pages, new = self._pages, []
        for obj in objects:
            address = id(obj)
            page, bit = address >> _PAGE_BITS, _BITS[(address & _WITHIN_PAGE) // WORD]
            marks = pages.get(page, 0)
            if not marks & bit:
                pages[page] = marks | bit
                new.append(obj)
        return new
