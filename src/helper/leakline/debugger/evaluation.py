"""Runs the user's Python as if it stood in a stopped frame."""

from __future__ import annotations

import re
import sys
from _ast import Expr, Expression, PyCF_ONLY_AST

from ..heap.reading.frames import frame_locals
from ..system.c_api import python_function
from .guppy_console import GuppyLoan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_FILE_NAME = "<debug console>"
_MISSING = object()
_USES_GUPPY = re.compile(r"(?<![\w.])hp\.|^hp$")
_IS_FUNCTION = 0x1  # CO_OPTIMIZED
_locals_to_fast = python_function("PyFrame_LocalsToFast", 2) if sys.version_info < (3, 13) else None


def variables_of(frame: FrameType) -> dict[str, object]:
    """Empty at module level. A class body keeps its own in a dict."""
    if frame.f_code.co_flags & _IS_FUNCTION:
        return frame_locals(frame)
    own = frame.f_locals
    return dict(own) if type(own) is dict and own is not frame.f_globals else {}


def holds_in(frame: FrameType, condition: str) -> bool:
    code = compile(condition, _FILE_NAME, "eval", dont_inherit=True)
    return bool(eval(code, {**frame.f_globals, **variables_of(frame)}))


class Console:
    """Globals and locals share one namespace, so that a comprehension or a lambda sees both."""

    def __init__(self, guppy_folder: str | None) -> None:
        self._guppy_folder = guppy_folder
        self._guppy: GuppyLoan | None = None
        #: What the user has defined during this stop.
        self._names: dict[str, Any] = {}
        self._namespaces: dict[FrameType, dict[str, Any]] = {}

    def run(self, frame: FrameType, source: str) -> tuple[bool, object]:
        """Whether the source ends in an expression, and its value."""
        statements, expression = _compile(source)
        local = variables_of(frame)
        before = {**self._names, **frame.f_globals, **local}
        if "hp" not in before and _USES_GUPPY.search(source):
            self._guppy = self._guppy or GuppyLoan(self._guppy_folder)
            before["hp"] = self._names["hp"] = self._guppy.hpy()
        namespace = self._namespaces.setdefault(frame, {})
        namespace.clear()
        namespace.update(before)
        try:
            exec(statements, namespace)
            return expression is not None, expression and eval(expression, namespace)
        finally:
            for name in before.keys() | namespace.keys():
                value = namespace.get(name, _MISSING)
                if value is not before.get(name, _MISSING):
                    self._assign(frame, name, value, name in local)

    def remember(self, value: object) -> None:
        """As `_`, which guppy's tables tell the user to type."""
        self._names["_"] = value

    def namespaces(self) -> list[object]:
        return [self._names, *self._namespaces.values()]

    def close(self) -> None:
        self._names.clear()
        self.drop_copies()
        if self._guppy is not None:
            self._guppy.end()

    def drop_copies(self) -> None:
        """A function defined here is in a cycle with its namespace. If the program kept it, it needs the globals."""
        while self._namespaces:
            frame, namespace = self._namespaces.popitem()
            namespace.clear()
            namespace.update(frame.f_globals)

    def _assign(self, frame: FrameType, name: str, value: object, is_local: bool) -> None:
        if is_local and frame.f_code.co_flags & _IS_FUNCTION:
            _assign_local(frame, name, value)
            return
        target = frame.f_locals if is_local else frame.f_globals if name in frame.f_globals else self._names
        if value is _MISSING:
            target.pop(name, None)
        else:
            target[name] = value


def _assign_local(frame: FrameType, name: str, value: object) -> None:
    """A deleted variable becomes None, since compiled code may take it to be bound."""
    copy = frame.f_locals
    copy[name] = None if value is _MISSING else value
    if _locals_to_fast:
        _locals_to_fast(id(frame), 0)
        # The copy would keep the variables alive. Before 3.11 tracing renews it at each line, and writes it back.
        for variable in frame_locals(frame) if sys.version_info >= (3, 11) else ():
            copy.pop(variable, None)


def _compile(source: str) -> tuple[CodeType, CodeType | None]:
    """The statements, and the expression that ends them."""
    tree: Any = compile(source.strip(), _FILE_NAME, "exec", PyCF_ONLY_AST, dont_inherit=True)
    last = Expression(tree.body.pop().value) if tree.body and isinstance(tree.body[-1], Expr) else None
    expression = None if last is None else compile(last, _FILE_NAME, "eval", dont_inherit=True)
    return compile(tree, _FILE_NAME, "exec", dont_inherit=True), expression
