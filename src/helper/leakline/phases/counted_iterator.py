"""Counts a running `for` loop through its iterator, before Python 3.12.

A trace function slows every frame of its thread, by a sixth or more. So an established loop's iterator is wrapped,
in its place on the frame's stack, and tracing can rest until the loop lets go of it.
"""

from __future__ import annotations

import sys
from itertools import repeat
from opcode import EXTENDED_ARG, opmap

from ..heap.frames import top_of_stack
from ..heap.raw_memory import object_at
from ..system.c_api import ctypes, python_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable, Iterator

_FOR_ITER = opmap["FOR_ITER"]
_hold, _release = python_function("Py_IncRef", 1), python_function("Py_DecRef", 1)


class CountedIterator(map):  # type: ignore[type-arg]
    """Built of C iterators, so that none of our frames lies under the program's iterator, and no item is kept."""

    __slots__ = ("iterator", "on_end")
    iterator: Iterator[object]
    on_end: Callable[[FrameType | None], None]

    def __del__(self, own_frame: Callable[[], FrameType] = sys._getframe) -> None:
        self.on_end(own_frame().f_back)


def place_of_iterator(frame: FrameType) -> int | None:
    """For a frame in a line event. None unless it is about to ask a `for` loop's iterator for an item."""
    code, offset = frame.f_code.co_code, frame.f_lasti
    while code[offset] == EXTENDED_ARG:
        offset += 2
    return top_of_stack(frame) if code[offset] == _FOR_ITER else None


def wrap_iterator(
    place: int, before_item: Callable[[Iterator[object]], Iterator[object]], on_end: Callable[[FrameType | None], None]
) -> None:
    """`before_item` must give its argument back. `on_end` gets the frame that dropped the iterator."""
    slot = ctypes.c_size_t.from_address(place)
    iterator: Any = object_at(slot.value)
    wrapper = CountedIterator(next, map(before_item, repeat(iterator)))
    wrapper.iterator, wrapper.on_end = iterator, on_end
    # In this order, an interrupt between any two of these costs at most a reference.
    _hold(id(wrapper))
    slot.value = id(wrapper)
    _release(id(iterator))


def unwrapped(obj: object) -> object:
    return obj.iterator if type(obj) is CountedIterator else obj
