"""Facts about an object, found without running any code of its class or its metaclass.

Types are never hashed or compared here, as a metaclass can override both: tables are keyed by `id`.
"""

from __future__ import annotations

from sys import modules
from types import ModuleType

from ...source.source_files import NOTEBOOK
from .raw_memory import WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Mapping

_mro_of: Callable[[type], tuple[type, ...] | None] = vars(type)["__mro__"].__get__
_namespace_of: Callable[[type], Mapping[str, Any] | None] = vars(type)["__dict__"].__get__
qualified_name: Callable[[type], str] = vars(type)["__qualname__"].__get__
basic_size: Callable[[type], int] = vars(type)["__basicsize__"].__get__
_item_size: Callable[[type], int] = vars(type)["__itemsize__"].__get__
_flags_of: Callable[[type], int] = vars(type)["__flags__"].__get__
_module_of: Callable[[type], object] = vars(type)["__module__"].__get__

globals_of: Callable[[object], dict[str, Any]] = vars(ModuleType)["__dict__"].__get__

_NATIVE_METHODS = (type(list.append), type(list.__len__))
_HAS_GC, _HAS_MANAGED_SLOTS = 1 << 14, 1 << 4 | 1 << 3

#: An extension's `__sizeof__` or `__len__` may call back into Python. Those of these modules do not.
_PLAIN_MODULES = frozenset(["builtins", "collections", "array", "_io", "numpy", "xml.etree.ElementTree", "decimal"])


def mro_of(kind: type) -> tuple[type, ...]:
    """Empty for a type that its extension never made ready."""
    return _mro_of(kind) or ()


def namespace_of(kind: type) -> Mapping[str, Any]:
    namespace = _namespace_of(kind)
    return {} if namespace is None else namespace


def is_a(obj: object, kind: type) -> bool:
    """`isinstance` would ask the object for its `__class__`."""
    return type.__subclasscheck__(kind, type(obj))


def module_name(kind: type) -> str:
    try:
        name = _module_of(kind)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def name_of_type(kind: type) -> str:
    """`dict`, `logging.Logger`; a class of the main script has no prefix."""
    module, name = module_name(kind), str.__str__(qualified_name(kind))
    return name if module in ("", "builtins", "__main__") else f"{module}.{name}"


def type_name(obj: object) -> str:
    return name_of_type(type(obj))


def base_named(kind: type, names: Iterable[str]) -> type | None:
    """The nearest of a type and its bases that has one of the names. Libraries are known by name, never imported."""
    return next((base for base in mro_of(kind) if name_of_type(base) in names), None)


def module_globals(name: str) -> dict[str, Any]:
    """Empty unless the program has imported the module."""
    module = modules.get(name)
    return globals_of(module) if is_a(module, ModuleType) else {}


def file_in(namespace: dict[str, Any]) -> str:
    """Once the main script has returned, only its loader still has the name."""
    inputs = namespace.get("_ih")
    if type(inputs) is list and len(inputs) > 1 and type(namespace.get("_oh")) is dict:
        return NOTEBOOK
    file, loader = namespace.get("__file__"), namespace.get("__loader__")
    if file is None and qualified_name(type(loader)) == "SourceFileLoader":
        file = vars(loader).get("path")
    return file if type(file) is str else ""


def file_of(kind: type) -> str:
    """That of its module. Empty for a class that has none."""
    return file_in(module_globals(module_name(kind)))


def header_size(kind: type) -> int:
    """The bytes of an object's block that lie before its address."""
    flags = _flags_of(kind)
    return (2 * WORD if flags & _HAS_GC else 0) + (2 * WORD if flags & _HAS_MANAGED_SLOTS else 0)


def _plain_method(kind: type, name: str) -> Any:
    for base in mro_of(kind):
        method = namespace_of(base).get(name)
        is_native = type(method) is _NATIVE_METHODS[0] or type(method) is _NATIVE_METHODS[1]
        if is_native and method.__objclass__ is base and module_name(base) in _PLAIN_MODULES:  # type: ignore[union-attr]
            return method
    return None


def sizes_of(kind: type, instances: list[Any]) -> list[int]:
    """Of objects of one type: their buffers too, but neither their headers nor the objects that they refer to."""
    method = _plain_method(kind, "__sizeof__")
    if method is object.__sizeof__ and not _item_size(kind):
        return [basic_size(kind)] * len(instances)
    try:
        return list(map(method, instances))
    except Exception:
        return [basic_size(kind)] * len(instances)


def total_size(kind: type, instances: list[Any]) -> int:
    return sum(sizes_of(kind, instances)) + header_size(kind) * len(instances)


def size_of(obj: object) -> int:
    return total_size(type(obj), [obj])


_COLLECTIONS = (dict, list, tuple, set, frozenset)
#: By name, since from 3.12 the program's `deque` is another class than ours.
DEQUE = "collections.deque"
_NAMED_COLLECTIONS = (DEQUE, "xml.etree.ElementTree.Element")


def _is_collection_type(kind: type) -> bool:
    is_built_in = any(type.__subclasscheck__(each, kind) for each in _COLLECTIONS)
    return is_built_in or base_named(kind, _NAMED_COLLECTIONS) is not None


def is_collection(obj: object) -> bool:
    return _is_collection_type(type(obj))


def length_reader(kind: type) -> Callable[[object], int] | None:
    """For a built-in collection or XML element, or a subclass."""
    return _plain_method(kind, "__len__") if _is_collection_type(kind) else None


def length_of(obj: object) -> int | None:
    read = length_reader(type(obj))
    return None if read is None else read(obj)
