"""Reads the process's own memory, for what Python offers no harmless way to ask.

Callers pass only addresses inside live objects and blocks, and keep the GIL meanwhile.
"""

from __future__ import annotations

import sys

from ...system.c_api import ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

WORD = tuple.__itemsize__


def _open() -> Any:
    if ctypes is None or "free-threading" in sys.version:
        return None
    everything = (ctypes.c_void_p * (sys.maxsize // WORD)).from_address(WORD)
    return memoryview(everything).cast("B").cast("P")


_words = _open()

#: False without ctypes, and without a GIL to keep the memory still.
READABLE = _words is not None


def words_at(address: int, count: int) -> list[int]:
    if _words is None:
        return []
    first = address // WORD - 1
    words: list[int] = _words[first : first + count].tolist()
    return words


def addresses_in(objects: list[object]) -> Sequence[int]:
    """As `map(id, objects)`, without a cache miss for each object. The list must not change meanwhile."""
    if _words is None or not objects:
        return list(map(id, objects))
    first = words_at(id(objects) + list.__basicsize__ - 2 * WORD, 1)[0] // WORD - 1  # ob_item
    addresses: Sequence[int] = _words[first : first + len(objects)]
    return addresses


def object_at(address: int) -> object:
    return ctypes.cast(address, ctypes.py_object).value
