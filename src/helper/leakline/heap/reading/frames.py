"""Reads the variables of frames.

Before Python 3.13, `frame.f_locals` copies them into a dict that stays with the frame, so objects die late, and under
a trace function the copy is written back. There they are read from the frame's memory.
"""

from __future__ import annotations

import sys
from sys import _getframe
from types import CellType

from .raw_memory import READABLE, WORD, object_at, words_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

_HAS_LOCALS_PROXY = sys.version_info >= (3, 13)
_IS_FUNCTION = 0x1
#: From 3.14 the low bits of a slot say how it is counted.
_ADDRESS_BITS = ~3


def _data_address(frame: FrameType) -> int:
    # From 3.11 a frame object points to its data, after its header and `f_back`.
    return words_at(id(frame) + 3 * WORD, 1)[0] if sys.version_info >= (3, 11) else id(frame)


def _find_first_slot(first: object, second: object) -> int | None:
    """Where a frame's variables begin, found by looking for this call's own arguments."""
    if not READABLE or sys.version_info >= (3, 16) or hasattr(sys, "getobjects"):
        return None
    address = _data_address(_getframe())
    for offset in range(0, type(_getframe()).__basicsize__, WORD):
        if [word & _ADDRESS_BITS for word in words_at(address + offset, 2)] == [id(first), id(second)]:
            return offset
    return None


_FIRST_SLOT = _find_first_slot(object(), object())

#: Whether all that running frames refer to can be seen.
FRAMES_READABLE = _FIRST_SLOT is not None


def _slot_names(code: CodeType) -> tuple[str, ...]:
    cells = code.co_cellvars
    if sys.version_info >= (3, 11):
        cells = tuple(name for name in cells if name not in code.co_varnames)
    return code.co_varnames + cells + code.co_freevars


def _slots(frame: FrameType, skip: int, count: int) -> list[int]:
    if _FIRST_SLOT is None:
        return []
    return [word & _ADDRESS_BITS for word in words_at(_data_address(frame) + _FIRST_SLOT + skip * WORD, count)]


def frame_locals(frame: FrameType) -> dict[str, object]:
    """The variables of a function's frame. Other threads must stand still."""
    code = frame.f_code
    if not code.co_flags & _IS_FUNCTION:
        return {}
    if _HAS_LOCALS_PROXY:
        return {name: value for name, value in frame.f_locals.items() if type(name) is str}
    names = _slot_names(code)
    variables = {}
    for name, address in zip(names, _slots(frame, 0, len(names))):
        if not address:
            continue
        value = object_at(address)
        if type(value) is CellType and (name in code.co_cellvars or name in code.co_freevars):
            try:
                value = value.cell_contents
            except ValueError:
                continue
        variables[name] = value
    return variables


def temporary_addresses(frame: FrameType) -> list[int]:
    """What a running frame may hold under no name, such as a loop's iterator. Some are stale: only compare them."""
    code = frame.f_code
    return _slots(frame, 0, len(_slot_names(code)) + code.co_stacksize)


def function_name(code: CodeType) -> str:
    name: str = getattr(code, "co_qualname", code.co_name)
    return name.rpartition("<locals>.")[2]
