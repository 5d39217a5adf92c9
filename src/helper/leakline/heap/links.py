"""Names the link from one object to the next, as Python. Keys are contents, so every entry reads `[…]`."""

from __future__ import annotations

from _thread import _local
from itertools import compress, repeat
from operator import is_
from types import AsyncGeneratorType, CellType, CoroutineType, FrameType, FunctionType, GeneratorType

from .reading.attributes import field_readers, instance_dict, likely_attribute_readers, read_all
from .reading.frames import frame_locals, function_name
from .reading.hidden_links import CONTEXT_TABLE
from .reading.limits import is_native_cache
from .reading.objects import base_named, is_a, is_collection, length_of, namespace_of, type_name
from .reading.referents import get_referents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Sequence

    from .reading.attributes import Reader

ENTRY, KEY = "[…]", ".keys()[…]"

_SHORT_TUPLE = 16
_FRAME_FIELDS = {id(GeneratorType): "gi_frame", id(CoroutineType): "cr_frame", id(AsyncGeneratorType): "ag_frame"}


class Link:
    def __init__(self, text: str, name: str | None = None, is_entry: bool = False, length: int = 1) -> None:
        self.text = text
        #: The variable or attribute, where the link is one.
        self.name = name
        #: Whether it leads to one of any number of entries.
        self.is_entry = is_entry
        #: How many references it stands for: `.name` may pass through the instance's dict.
        self.length = length


def frame_of(obj: Any) -> FrameType | None:
    """A frame itself, or that of a generator or coroutine."""
    if type(obj) is FrameType:
        return obj
    field = _FRAME_FIELDS.get(id(type(obj)))
    return None if field is None else getattr(obj, field)


def key_for(mapping: Any, value: object) -> object:
    return next(compress(dict.keys(mapping), map(is_, dict.values(mapping), repeat(value))), None)


def attributes_of(obj: object) -> list[tuple[str, object]]:
    """Slots, native fields and instance attributes, by name. For a class, its own attributes."""
    if is_a(obj, type):
        return [(name, value) for name, value in namespace_of(obj).items() if type(name) is str]  # type: ignore[arg-type]
    fields = [pair for pair in read_all(obj, field_readers(type(obj))) if pair[0] != "__dict__"]
    return fields + [pair for pair in dict.items(instance_dict(obj) or {}) if type(pair[0]) is str]


class LinkNamer:
    def __init__(self, is_new: Callable[[object], bool]) -> None:
        #: Tells attribute names that the program makes up as it runs. Those are contents too.
        self._is_new = is_new
        self._readers: dict[int, list[tuple[str, Reader]]] = {}
        self._value_ids: dict[int, set[int]] = {}

    def link(self, parent: Any, onward: Sequence[Any]) -> Link:
        """`onward` is the rest of the path. The link leads to `onward[link.length - 1]`."""
        child = onward[0]
        if type(parent) is dict or type(parent) is list or type(parent) is tuple:
            return self._entry(parent, child)
        special = self._special(parent, onward)
        if special is not None:
            return special
        for name, value in read_all(parent, self._readers_of(type(parent))):
            if value is child and name != "__dict__":
                return Link(f".{name}", name)
        if child is type(parent):
            return Link(".__class__")
        namespace = instance_dict(parent)
        if namespace is not None:
            if namespace is child:
                return self.in_namespace(namespace, onward[1], 2) if len(onward) > 1 else Link(".__dict__")
            if key_for(namespace, child) is not None:
                return self.in_namespace(namespace, child)
        if is_collection(parent) or base_named(type(parent), ["numpy.ndarray"]):
            return self._entry(parent, child)
        if len(get_referents(parent)) > _SHORT_TUPLE:
            return Link(ENTRY, is_entry=True)
        return Link(f".<{type_name(child).rpartition('.')[2]}>")

    def in_namespace(self, namespace: Any, value: object, length: int = 1, prefix: str = ".") -> Link:
        name = key_for(namespace, value)
        if type(name) is str and name.isidentifier() and not self._is_new(name):
            return Link(prefix + name, name, length=length)
        return Link(f".__dict__{ENTRY}", is_entry=True, length=length)

    def _special(self, parent: Any, onward: Sequence[Any]) -> Link | None:
        child = onward[0]
        frame = frame_of(parent)
        if frame is not None:
            awaited = frame_of(child) if child is not frame and parent is not frame else None
            named = self._in_frame(frame, onward)
            return named or (awaited and Link(f" awaits {function_name(awaited.f_code)}()"))
        if type(parent) is FunctionType and child is parent.__closure__ and len(onward) > 2:
            cell = next(index for index, cell in enumerate(child or ()) if cell is onward[1])
            name = parent.__code__.co_freevars[cell]
            return Link(f" closure {name}", name, length=3)
        if (
            is_a(parent, type)
            and len(onward) > 1
            and any(child is namespace for namespace in get_referents(namespace_of(parent))[:1])
        ):
            return self.in_namespace(child, onward[1], 2)
        if is_a(parent, _local) and len(onward) > 2 and type(child) is dict and type(onward[1]) is dict:
            return self.in_namespace(onward[1], onward[2], 3)
        if type_name(child) == CONTEXT_TABLE and len(onward) > 1:
            link = self.link(child, onward[1:])
            return Link(link.text, link.name, link.is_entry, 2)
        if type_name(parent) == CONTEXT_TABLE:
            variable = next((variable for variable, value in parent.items() if value is child), None)
            if variable is not None and not self._is_new(variable) and variable.name.isidentifier():
                return Link(f"[{variable.name}]", variable.name)
            return Link(ENTRY, is_entry=True)
        if is_native_cache(type(parent)):
            return self._in_cache(parent, onward)
        return None

    def _in_frame(self, frame: FrameType, onward: Sequence[Any]) -> Link | None:
        passed = 1 if onward[0] is frame and len(onward) > 1 else 0
        if onward[passed] is frame.f_globals and len(onward) > passed + 1:
            return self.in_namespace(frame.f_globals, onward[passed + 1], passed + 2, " global ")
        if type(onward[passed]) is CellType and len(onward) > passed + 1:
            passed += 1
        name = key_for(frame_locals(frame), onward[passed])
        return Link(f" local {name}", name, length=passed + 1) if type(name) is str else None

    def _in_cache(self, cache: object, onward: Sequence[Any]) -> Link | None:
        child = onward[0]
        namespace = instance_dict(cache)
        if child is namespace or (namespace is not None and key_for(namespace, child) is not None):
            return None
        # A cache with a limit refers to its keys and results directly, and one without through its dict.
        is_table = type(child) is dict and any(map(is_, get_referents(cache)[-6:], repeat(child)))
        if is_table and len(onward) == 1:
            return Link(".<cache>")
        return Link(f".<cache>{ENTRY}", is_entry=True, length=2 if is_table else 1)

    def _entry(self, parent: Any, child: object) -> Link:
        if is_a(parent, dict):
            if id(parent) not in self._value_ids:
                # The ids of a huge dict's values would cost more than the difference is worth.
                self._value_ids[id(parent)] = set(map(id, dict.values(parent) if dict.__len__(parent) < 50_000 else ()))
            values = self._value_ids[id(parent)]
            return Link(KEY if values and id(child) not in values else ENTRY, is_entry=True)
        if is_a(parent, tuple) and (length_of(parent) or 0) <= _SHORT_TUPLE:
            # The collector lists a tuple's items from the last. One that is being built cannot be indexed.
            items = get_referents(parent)[::-1]
            return Link(f"[{next(index for index, item in enumerate(items) if item is child)}]")
        return Link(ENTRY, is_entry=True)

    def _readers_of(self, kind: type) -> list[tuple[str, Reader]]:
        if id(kind) not in self._readers:
            self._readers[id(kind)] = field_readers(kind) + likely_attribute_readers(kind)
        return self._readers[id(kind)]
