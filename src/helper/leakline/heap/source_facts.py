"""What the source says about a container: where it is defined, and whether the code keeps it to a limit.

The text is searched, since the bytecode of a module or a class body is gone once it has run. Reading a file lets other
threads run, so a `Variable` is taken during the walk and holds no object of the program.
"""

from __future__ import annotations

import re
from types import FunctionType, ModuleType

from .attributes import read_all
from .frames import frame_locals
from .links import attributes_of, frame_of
from .objects import globals_of, is_a, module_globals, module_name, mro_of, namespace_of, qualified_name
from .source_limits import limit_in
from .source_text import body_of, depth_of, is_def, name_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Iterator

    from ..source.source_files import SourceFiles

#: The name of a `Variable` that stands for a subclass of a collection, as its own methods see it.
SELF = "self"


class Scope:
    """A whole file; or a class in it, by name; or a function, by its first line; or the function around that one."""

    def __init__(self, file: object, class_name: str = "", line: int = 0, enclosing: bool = False) -> None:
        self.file = file if type(file) is str else ""
        self.class_name = class_name
        self.line = line
        self.enclosing = enclosing


class Variable:
    """A global, a local or an attribute, with the whole numbers in reach of its code."""

    def __init__(self, name: str, owner: Any) -> None:
        self.name = name
        self.numbers: dict[str, int] = {}
        self.scopes: list[Scope] = []
        frame = frame_of(owner)
        if frame is not None:
            code = frame.f_code
            self._note(frame.f_globals.items(), frame_locals(frame).items())
            self.scopes.append(Scope(code.co_filename, line=code.co_firstlineno, enclosing=name in code.co_freevars))
        elif type(owner) is FunctionType:
            code = owner.__code__
            cells = [(free, cell.__getattribute__) for free, cell in zip(code.co_freevars, owner.__closure__ or ())]
            self._note(dict.items(owner.__globals__), read_all("cell_contents", cells))
            self.scopes.append(Scope(code.co_filename, line=code.co_firstlineno, enclosing=name in code.co_freevars))
        elif type(owner) is dict or is_a(owner, ModuleType):
            namespace = owner if type(owner) is dict else globals_of(owner)
            self._note(namespace.items())
            self.scopes.append(Scope(namespace.get("__file__")))
        else:
            self._add_classes(owner)

    def _add_classes(self, owner: Any) -> None:
        kind = owner if is_a(owner, type) else type(owner)
        for base in reversed(mro_of(kind)[:-1]):
            namespace = module_globals(module_name(base))
            self._note(namespace.items(), namespace_of(base).items())
            self.scopes.insert(0, Scope(namespace.get("__file__"), qualified_name(base).rpartition(".")[2]))
        if kind is not owner:
            self._note(attributes_of(owner))

    def _note(self, *namespaces: Iterable[tuple[object, object]]) -> None:
        for namespace in namespaces:
            self.numbers.update((name, value) for name, value in namespace if type(value) is int and type(name) is str)


class Sources:
    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._lines: dict[str, list[str]] = {}

    def load(self, variable: Variable) -> None:
        """Reads its files, so that the other methods need not touch the disk."""
        for scope in variable.scopes:
            self._read(scope.file)

    def definition(self, variable: Variable) -> tuple[str, int] | None:
        """The first line that assigns it, or else the `def` line of a function whose defaults it is."""
        for scope in variable.scopes if variable.name != SELF else ():
            if variable.name in ("__defaults__", "__kwdefaults__"):
                return next(
                    ((self._files.absolute(scope.file), number) for number, text in self._block(scope) if is_def(text)),
                    None,
                )
            name = name_pattern(variable.name)
            assigns = re.compile(
                rf"\s*(?:(?:async\s+)?def\s+{name}\b|[\w\s,.()]*?(?<![\w.])(?:\w+\.)?{name}\s*(?::|(?:,[\w\s,.()]*)?=(?!=)))"
            )
            for number, text in self._block(scope):
                if variable.name.rpartition("__")[2] in text and _assigns(assigns, text, scope):
                    return self._files.absolute(scope.file), number
        return None

    def evident_limit(self, variable: Variable) -> int | None:
        for scope in variable.scopes:
            limit = limit_in([text for _, text in self._block(scope)], variable.name, variable.numbers)
            if limit is not None:
                return limit
        return None

    def _block(self, scope: Scope) -> Iterator[tuple[int, str]]:
        lines = self._read(scope.file)
        if not scope.class_name and not scope.line:
            return enumerate(lines, 1)
        if scope.class_name:
            header = re.compile(rf"\s*class\s+{re.escape(scope.class_name)}\b")
            start = next((at for at, text in enumerate(lines) if "class " in text and header.match(text)), len(lines))
        else:
            start = next((at for at in range(scope.line - 1, len(lines)) if is_def(lines[at])), len(lines))
        if scope.enclosing and start < len(lines):
            around = (
                at for at in range(start, -1, -1) if is_def(lines[at]) and depth_of(lines[at]) < depth_of(lines[start])
            )
            start = next(around, len(lines))
        return enumerate(body_of(lines[start:]), start + 1)

    def _read(self, file: str) -> list[str]:
        if file not in self._lines:
            is_source = not file.endswith((".so", ".pyd", ".pyc"))
            self._lines[file] = (
                [line.decode("utf-8", "replace") for line in self._files.lines(file)] if is_source else []
            )
        return self._lines[file]


def _assigns(pattern: re.Pattern[str], text: str, scope: Scope) -> bool:
    if not pattern.match(text) or text.split(None, 1)[0] in ("if", "elif", "while", "for", "with"):
        return False
    if not scope.class_name and not scope.line:
        # Indented, the name would be a local.
        return depth_of(text) == 0
    # In a class, a line that ends in a comma is a parameter or an argument.
    return not text.rstrip().endswith(",") and (
        not scope.class_name or "." in text.split("=")[0] or depth_of(text) <= 4
    )
