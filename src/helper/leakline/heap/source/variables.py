"""What a walk notes about a path for the source to tell more. None of it holds an object of the program."""

from __future__ import annotations

from types import FunctionType, ModuleType

from ..links import attributes_of, frame_of
from ..reading.attributes import read_all
from ..reading.frames import frame_locals
from ..reading.objects import (
    file_in,
    file_of,
    globals_of,
    is_a,
    module_globals,
    module_name,
    mro_of,
    namespace_of,
    qualified_name,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

#: The name of a `Variable` that stands for a subclass of a collection, as its own methods see it.
SELF = "self"


class Variable:
    """A global, a local or an attribute."""

    def __init__(self, name: str, file: str = "", line: int = 0, classes: Iterable[tuple[str, str]] = ()) -> None:
        #: As the source has it: `_Cache__data` is written `__data`.
        is_mangled = name[0] == "_" and name[1:2] != "_" and "__" in name and not name.endswith("__")
        self.name = name[name.index("__") :] if is_mangled else name
        #: For a global or a local: the file, and the first line of a function that can see it, if any.
        self.file, self.line = file, line
        #: For an attribute: the file and name of its owner's class, and of the bases.
        self.classes = list(classes)
        #: The whole numbers in reach of its code, by name.
        self.numbers: dict[str, int] = {}

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([file for file, _ in self.classes] or [self.file]))


def variable_of(name: str, owner: Any) -> Variable:
    frame = frame_of(owner)
    namespaces: list[Iterable[tuple[object, object]]]
    if frame is not None:
        variable = Variable(name, frame.f_code.co_filename, frame.f_code.co_firstlineno)
        namespaces = [frame.f_globals.items(), frame_locals(frame).items()]
    elif type(owner) is FunctionType:
        code = owner.__code__
        variable = Variable(name, code.co_filename, code.co_firstlineno)
        cells = [(free, cell.__getattribute__) for free, cell in zip(code.co_freevars, owner.__closure__ or ())]
        namespaces = [dict.items(owner.__globals__), read_all("cell_contents", cells)]
    elif type(owner) is dict or is_a(owner, ModuleType):
        namespace = owner if type(owner) is dict else globals_of(owner)
        variable, namespaces = Variable(name, file_in(namespace)), [namespace.items()]
    else:
        bases = mro_of(owner if is_a(owner, type) else type(owner))[:-1]
        variable = Variable(name, classes=[(file_of(base), qualified_name(base).rpartition(".")[2]) for base in bases])
        homes = [(module_globals(module_name(base)), namespace_of(base)) for base in reversed(bases)]
        namespaces = [*(each.items() for pair in homes for each in pair), attributes_of(owner)]
    for pairs in namespaces:
        variable.numbers.update((key, value) for key, value in pairs if type(value) is int and type(key) is str)
    return variable


class Hop:
    """One link of a path, as the source would write it."""

    def __init__(
        self, name: str | None = None, *, is_entry: bool = False, key: str | int | None = None, class_file: str = ""
    ) -> None:
        #: The attribute or variable.
        self.name = name
        #: Whether square brackets or a loop lead to it.
        self.is_entry = is_entry
        #: What the brackets must hold, for a field of a small dict or a tuple.
        self.key = key
        #: For an attribute, the file of its owner's class.
        self.class_file = class_file
        #: It leads to a value of a dict, at which `in` does not look.
        self.is_value = False
        #: Set where the object is older than the growth.
        self.variable: Variable | None = None
