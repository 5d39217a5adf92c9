"""Describes an object without running any of its code."""

from __future__ import annotations

from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType

from ...heap.reading.frames import function_name
from ...heap.reading.hidden_links import hidden_links_of
from ...heap.reading.objects import (
    base_named,
    globals_of,
    header_size,
    is_a,
    is_collection,
    name_of_type,
    namespace_of,
    qualified_name,
    sizes_of,
)
from ...heap.reading.referents import get_referents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_LONGEST_TEXT = 60
_LARGEST_INT_BITS = 256
#: All the program shares these, and through them everything reaches everything.
_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType, FrameType)
#: Listing what a larger container refers to could itself exhaust the memory.
_LARGEST_TO_OPEN = 32 << 20


def is_shared(obj: object) -> bool:
    return any(is_a(obj, kind) for kind in _SHARED)


def is_scalar(obj: Any) -> bool:
    kind = type(obj)
    is_small_int = kind is int and obj.bit_length() <= _LARGEST_INT_BITS
    return obj is None or kind is bool or kind is float or kind is complex or is_small_int


def literal(obj: Any) -> str | None:
    """Python for a short, plain value, such as a dict's key usually is."""
    if is_scalar(obj) or ((type(obj) is str or type(obj) is bytes) and len(obj) <= _LONGEST_TEXT):
        return repr(obj)
    if type(obj) is tuple and 0 < len(obj) <= 4:
        parts = [None if type(part) is tuple else literal(part) for part in obj]
        if None not in parts:
            return "(" + ", ".join(map(str, parts)) + ("," if len(parts) == 1 else "") + ")"
    return None


def text_length(obj: Any) -> int | None:
    return len(obj) if type(obj) is str or type(obj) is bytes or type(obj) is bytearray else None


def preview(obj: Any) -> str | None:
    text = literal(obj)
    if text is not None:
        return text
    if type(obj) is str or type(obj) is bytes:
        return repr(obj[: _LONGEST_TEXT if type(obj) is str else _LONGEST_TEXT // 4]) + "…"
    if is_a(obj, type):
        return f"class {name_of_type(obj)}"
    if is_a(obj, ModuleType):
        name = globals_of(obj).get("__name__")
        return f"module {name}" if type(name) is str else None
    if type(obj) is FunctionType:
        return f"function {function_name(obj.__code__)}"
    if type(obj) is FrameType:
        return f"frame of {function_name(obj.f_code)}()"
    ndarray = base_named(type(obj), ["numpy.ndarray"])
    if ndarray is None:
        return None
    shape, dtype = (namespace_of(ndarray)[field].__get__(obj) for field in ("shape", "dtype"))
    return f"ndarray {qualified_name(dtype.type)}{list(shape)}"


def reachable_size(root: object, most: int, buffers: Callable[[type, list[Any]], int]) -> tuple[int, int, bool]:
    """The bytes and the number of the objects that `root` leads to, and whether `most` cut that short."""
    seen = {id(root)}
    level, size, is_cut = [root], 0, False
    while level:
        groups: dict[int, list[Any]] = {}
        for obj in level:
            groups.setdefault(id(type(obj)), []).append(obj)
        level = []
        for members in groups.values():
            if is_shared(members[0]):
                continue
            kind = type(members[0])
            sizes = sizes_of(kind, members)
            size += sum(sizes) + header_size(kind) * len(members) + buffers(kind, members)
            hidden = hidden_links_of(kind)
            for obj, own_size in zip(members, sizes):
                if len(seen) > most or (own_size > _LARGEST_TO_OPEN and is_collection(obj)):
                    is_cut = True
                    continue
                found = get_referents(obj) + (list(hidden([obj])) if hidden else [])
                is_cut |= len(found) > most
                new = {id(child): child for child in found[:most] if id(child) not in seen}
                seen.update(new)
                level += new.values()
    return size, len(seen), is_cut
