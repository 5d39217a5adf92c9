"""References that `gc.get_referents` does not report."""

from __future__ import annotations

from itertools import chain, compress, islice
from operator import attrgetter
from types import CodeType, FrameType

from .frames import frame_locals
from .objects import base_named, name_of_type, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

    Finder = Callable[[list[Any]], Iterable[object]]

#: What a `contextvars.Context` keeps its values in. A thread's own context is not tracked, but this is.
CONTEXT_TABLE = "hamt"

_MOST_ARRAY_ITEMS = 1_000_000
_has_objects = attrgetter("hasobject")
_code_parts = attrgetter("co_consts", "co_names", "co_name", "co_filename")


def _dict_keys(dicts: list[Any]) -> Iterable[object]:
    # The collector skips keys when all are strings.
    return chain.from_iterable(map(dict.keys, dicts))


def _code_constants(codes: list[Any]) -> Iterable[object]:
    return chain.from_iterable(map(_code_parts, codes))


def _variables(frames: list[Any]) -> Iterable[object]:
    return chain.from_iterable([*frame_locals(frame).values(), frame.f_globals] for frame in frames)


def _context_values(tables: list[Any]) -> Iterable[object]:
    # Not hidden, but this way no path runs through the table's inner nodes.
    return chain.from_iterable(table.values() for table in tables)


def _array_links(ndarray: type) -> Finder:
    base, dtype, flat = (namespace_of(ndarray)[name].__get__ for name in ("base", "dtype", "flat"))

    def find(arrays: list[Any]) -> Iterable[object]:
        found = list(map(base, arrays))
        for array in compress(arrays, map(_has_objects, map(dtype, arrays))):
            found += items(array)
        return found

    def items(array: Any) -> Iterable[object]:
        if dtype(array).char == "O":
            return islice(flat(array), _MOST_ARRAY_ITEMS)
        # A view of a subclass's field would call its `__array_finalize__`.
        fields = dtype(array).names or () if type(array) is ndarray else ()
        return chain.from_iterable(items(array[name]) for name in fields)

    return find


def hidden_links_of(kind: type) -> Finder | None:
    """A function from instances of the type to the objects that they refer to unseen."""
    if type.__subclasscheck__(dict, kind):
        return _dict_keys
    if kind is CodeType:
        return _code_constants
    if kind is FrameType:
        return _variables
    if name_of_type(kind) == CONTEXT_TABLE:
        return _context_values
    ndarray = base_named(kind, ["numpy.ndarray"])
    return None if ndarray is None else _array_links(ndarray)
