"""Reads attributes without running properties or `__getattr__`."""

from __future__ import annotations

import sys
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType

from .objects import is_a, mro_of, name_of_type, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

    Reader = Callable[[Any], object]

MISSING = object()

#: Getters written in C may do anything. These only return a field.
_PLAIN_GETTERS = {
    "function": ("__defaults__", "__kwdefaults__", "__code__"),
    "builtin_function_or_method": ("__self__",),
    "cell": ("cell_contents",),
    "BaseException": ("__traceback__", "__context__", "__cause__", "args"),
    "traceback": ("tb_next",),
    "frame": ("f_back",),
    "generator": ("gi_yieldfrom",),
    "coroutine": ("cr_await",),
    "async_generator": ("ag_await",),
    "memoryview": ("obj",),
    "numpy.ndarray": ("base",),
    "xml.etree.ElementTree.Element": ("text", "tail"),
    "_asyncio.Future": ("_result", "_exception", "_loop"),
    "_asyncio.Task": ("_coro", "_fut_waiter"),
}


def field_readers(kind: type) -> list[tuple[str, Reader]]:
    """For `__slots__`, and the fields of types written in C."""
    readers: list[tuple[str, Reader]] = []
    for base in mro_of(kind):
        getters = _PLAIN_GETTERS.get(name_of_type(base), ())
        for name, field in list(namespace_of(base).items()):
            if type(field) is MemberDescriptorType or (type(field) is GetSetDescriptorType and name in getters):
                readers.append((name, field.__get__))
    return readers


def likely_attribute_readers(kind: type) -> list[tuple[str, Reader]]:
    """For the names that a class's constructors use. Trying these first spares most instances a dict of their own."""
    names: dict[str, None] = {}
    for base in mro_of(kind) if sys.version_info >= (3, 11) else ():
        constructor = namespace_of(base).get("__init__")
        if type(constructor) is FunctionType:
            names.update(dict.fromkeys(constructor.__code__.co_names))
    return [(name, _reader(name)) for name in names if _is_plain(kind, name)]


def read_all(obj: object, readers: list[tuple[str, Reader]]) -> Iterator[tuple[str, object]]:
    for name, read in readers:
        try:
            yield name, read(obj)
        except Exception:
            continue


def instance_dict(obj: object) -> dict[Any, Any] | None:
    """From Python 3.11 this makes a dict that the instance then keeps, so `attribute` is better for a known name."""
    if is_a(obj, type):
        return None
    for base in mro_of(type(obj)):
        getter = namespace_of(base).get("__dict__")
        if type(getter) is GetSetDescriptorType or type(getter) is MemberDescriptorType:
            try:
                namespace = getter.__get__(obj)
            except Exception:
                return None
            return namespace if is_a(namespace, dict) else None
    return None


def attribute(obj: object, name: str) -> Any:
    """A slot, an instance attribute or a plain class attribute, else MISSING."""
    try:
        return _reader(name)(obj) if _is_plain(type(obj), name) else MISSING
    except Exception:
        return MISSING


def _reader(name: str) -> Reader:
    return lambda obj: object.__getattribute__(obj, name)


def _is_plain(kind: type, name: str) -> bool:
    for base in mro_of(kind):
        found = namespace_of(base).get(name, MISSING)
        if found is not MISSING:
            is_descriptor = any("__get__" in namespace_of(owner) for owner in mro_of(type(found)))
            return not is_descriptor or type(found) is MemberDescriptorType
    return True
