"""Which of the user's lines lead to a function, so that the analysis can tell when a use runs."""

from __future__ import annotations

import _ast as ast

from .syntax import FUNCTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ...recording.records import InspectionFunctions
    from .sources import Mention, Sources
    from .syntax import Node, SourceTree

    #: file, line, function
    Place = tuple[str, int, str]

#: The special methods by which a library gets at an object's contents.
_PROTOCOLS = frozenset("__getitem__ __iter__ __next__ __aiter__ __anext__ __call__ __getstate__".split())
_MOST_FUNCTIONS, _MOST_CALLERS = 300, 30


class CallGraph:
    def __init__(
        self, sources: Sources, absolute: Callable[[str], str], overrides: Callable[[str, str, str], bool]
    ) -> None:
        """`overrides` tells, by file, class and name, whether a method replaces one of a library's."""
        self._sources, self._absolute, self._overrides = sources, absolute, overrides
        self._functions: dict[Mention, None] = {}

    def place_of(self, tree: SourceTree, node: Node) -> Place:
        function = tree.around(node, FUNCTIONS)
        if function is not None:
            self._functions[tree, function] = None
        return self._absolute(tree.file), node.lineno, function.name if function else "<module>"

    def functions(self) -> list[InspectionFunctions]:
        """The `functions` of an inspection record: those around the places so far, and all that lead to them."""
        described: list[InspectionFunctions] = []
        while len(described) < min(len(self._functions), _MOST_FUNCTIONS):
            described += [self._describe(*each) for each in list(self._functions)[len(described) : _MOST_FUNCTIONS]]
        return described

    def _describe(self, tree: SourceTree, function: Node) -> InspectionFunctions:
        mentions = self._sources.mentions_of_function(tree, function)[:_MOST_CALLERS]
        owner, name = tree.scope_of(function), function.name
        is_registered = bool(function.decorator_list) and not mentions
        is_inherited = type(owner) is ast.ClassDef and not name.startswith("__")
        return {
            "file": self._absolute(tree.file),
            "function": name,
            "isHook": is_registered
            or name in _PROTOCOLS
            or (is_inherited and self._overrides(tree.file, owner.name, name)),
            "callers": list(dict.fromkeys(self.place_of(*mention) for mention in mentions)),
        }
