"""Objects that `gc.freeze()` has hidden from `gc.get_objects()`, as servers do before they fork."""

from __future__ import annotations

import sys
from gc import get_freeze_count
from itertools import repeat
from operator import is_

from ..reading.objects import is_a
from ..reading.raw_memory import READABLE, WORD, object_at, words_at
from ..witness import WITNESS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .walk import Walk

_HEADER = 2 * WORD
_ADDRESS_BITS = ~3


def has_frozen(tracked: list[object]) -> bool:
    # From 3.12 the interpreter counts some objects of its own as frozen.
    return get_freeze_count() > 0 and not any(map(is_, tracked, repeat(WITNESS)))


def unreached_frozen(walk: Walk) -> list[object]:
    """The collector's headers link them in a ring. One link of it is no object, and so has no type after it."""
    if not READABLE or sys.version_info >= (3, 16):
        return []
    found, address = [], id(WITNESS)
    for step in range(get_freeze_count()):
        address = (words_at(address - _HEADER, 1)[0] & _ADDRESS_BITS) + _HEADER
        if address == id(WITNESS) or (step % 4096 == 0 and not walk.has_budget()):
            break
        if not walk.has_object_at(address) and is_a(walk.object_at(words_at(address + WORD, 1)[0]), type):
            found.append(object_at(address))
    return found
