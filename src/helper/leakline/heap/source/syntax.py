"""One file's syntax tree, indexed by name. The bytecode would not do: a module's is gone once it has run."""

from __future__ import annotations

import _ast as ast
import _warnings

from ..reading.objects import module_globals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    #: The fields of a node depend on its class and on the version of Python.
    Node = Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_SCOPES = frozenset([*_DEFINITIONS, *COMPREHENSIONS, ast.Lambda])
_IGNORE_ALL = ("ignore", None, Warning, None, 0)


def parse_quietly(source: bytes) -> Node | None:
    """None if it does not parse. `catch_warnings` would make the program repeat the warnings that it has shown once."""
    filters = _warning_filters()
    filters.insert(0, _IGNORE_ALL)
    try:
        return compile(source, "<leakline>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    finally:
        filters.remove(_IGNORE_ALL)


def _warning_filters() -> list[Any]:
    # From Python 3.14 a `catch_warnings` may keep its own in a context variable.
    variable = vars(_warnings).get("_warnings_context")
    context = variable and variable.get(None)
    filters: list[Any] = context._filters if context else module_globals("warnings").get("filters", _warnings.filters)
    return filters


def children_of(node: Node) -> Iterator[Node]:
    for field in vars(node).values():
        if type(field) is list:
            yield from (each for each in field if isinstance(each, ast.AST))
        elif isinstance(field, ast.AST):
            yield field


def nodes_in(*roots: Node) -> list[Node]:
    nodes = list(roots)
    for node in nodes:
        nodes += children_of(node)
    return nodes


def last_name(node: Node) -> str:
    """`dump` for both `dump` and `json.dump`. Empty for any other expression."""
    return str(node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else "")


def index_of(subscript: Node) -> Node:
    index = subscript.slice
    return index.value if type(index).__name__ == "Index" else index  # Python 3.8


def negated(node: Node) -> Node | None:
    """`x`, for `-x`."""
    return node.operand if type(node) is ast.UnaryOp and type(node.op) is ast.USub else None


class SourceTree:
    def __init__(self, file: str, root: Node) -> None:
        self.file, self.root = file, root
        # Kept beside the nodes, as a link to the parent would leave cycles for the program's collector.
        self._parents: dict[Node, Node] = {}
        self._scopes: dict[Node, Node] = {}
        #: By the name in the source: `Name` and `Attribute` nodes, and `def` and `class` statements.
        self.names: dict[str, list[Node]] = {}
        self.attributes: dict[str, list[Node]] = {}
        self.definitions: dict[str, list[Node]] = {}
        #: The names that imports bind.
        self.imported: set[str] = set()
        self._bound: set[tuple[Node, str]] = set()
        self._declared_outer: set[tuple[Node, str]] = set()
        waiting = [(root, root)]
        for node, scope in waiting:
            self._index(node, scope)
            inner = node if type(node) in _SCOPES else scope
            for child in children_of(node):
                self._parents[child] = node
                waiting.append((child, inner))

    def _index(self, node: Node, scope: Node) -> None:
        kind = type(node)
        self._scopes[node] = scope
        if kind is ast.Name:
            self.names.setdefault(node.id, []).append(node)
            if type(node.ctx) is ast.Store:
                self._bound.add((scope, node.id))
        elif kind is ast.Attribute:
            self.attributes.setdefault(node.attr, []).append(node)
        elif kind is ast.arg:
            self._bound.add((scope, node.arg))
        elif kind in _DEFINITIONS:
            self.definitions.setdefault(node.name, []).append(node)
            self._bound.add((scope, node.name))
        elif kind is ast.alias:
            self.imported.add(node.asname or node.name.partition(".")[0])
        elif kind is ast.Global or kind is ast.Nonlocal:
            self._declared_outer.update((scope, name) for name in node.names)

    def parent_of(self, node: Node) -> Node:
        return self._parents.get(node)

    def scope_of(self, node: Node) -> Node:
        """The function, class or comprehension that the node is in, or else the root."""
        return self._scopes[node]

    def around(self, node: Node, kinds: tuple[type, ...]) -> Node | None:
        while node is not self.root:
            node = self._scopes[node]
            if type(node) in kinds:
                return node
        return None

    def function_at(self, first_line: int) -> Node:
        """By its `co_firstlineno`. The root if there is none."""
        functions = (each for same in self.definitions.values() for each in same if type(each) in FUNCTIONS)
        found = (each for each in functions if (each.decorator_list or [each])[0].lineno == first_line)
        return next(found, self.root)

    def home_of(self, name: str, scope: Node) -> Node:
        """The scope whose variable a name means, as seen from `scope`."""
        is_innermost = True
        while scope is not self.root:
            is_visible = is_innermost or type(scope) is not ast.ClassDef
            if is_visible and (scope, name) in self._bound and (scope, name) not in self._declared_outer:
                break
            scope, is_innermost = self._scopes[scope], False
        return scope

    def mentions_of(self, name: str, home: Node) -> list[Node]:
        """The `Name` nodes that mean the variable of the scope `home`."""
        return [node for node in self.names.get(name, ()) if self.home_of(name, self._scopes[node]) is home]
