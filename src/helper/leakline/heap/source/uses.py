"""Follows a path's objects through the user's source, and lists the lines that add to them or read them.

An expression is described by the hops that still lie between its value and the memory. `history[-1]["score"]` takes
one hop, and then another than the one to the memory, so it reads nothing of it.
"""

from __future__ import annotations

import _ast as ast

from .syntax import COMPREHENSIONS, FUNCTIONS, index_of, last_name, negated, nodes_in
from .variables import Hop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Literal

    from .sources import Mention, Sources
    from .syntax import Node, SourceTree

    #: As docs/reference/holders.md defines them.
    UseKind = Literal["add", "peek", "lookup", "read", "method", "return", "result"]

_NARROWEST_FIRST = ("peek", "lookup", "read", None)

_ADDS = frozenset("append appendleft add extend extendleft insert update setdefault put put_nowait write".split())
_TAKES_ONE = frozenset("get pop popleft setdefault".split())
#: Methods and functions that give the same entries again.
_VIEWS = frozenset("values keys copy".split())
_COPIES = frozenset("list tuple set frozenset dict sorted reversed iter filter chain islice tqdm copy".split())
#: Those of them that compare or hash each entry on the way.
_COMPARERS = frozenset("sorted set frozenset".split())
#: Those that look at no entry.
_BLIND_METHODS = frozenset(
    "clear remove discard reverse move_to_end qsize empty full close cache_info cache_clear".split()
)
#: Like `len`, these read an entry, and nothing of what holds entries.
_MEASURES = frozenset("shape size dtype ndim nbytes device".split())
_BLIND_FUNCTIONS = frozenset("len bool id type isinstance hasattr getsizeof getrefcount ref heappush".split())
#: Any other library function that is given an object of the user's only calls its methods.
_SERIALIZERS = frozenset("dump dumps save asdict astuple vars".split())
#: Methods by which a library's object hands over or stores all that it has. So do those that begin with `to_`.
_EXPORTS = _SERIALIZERS.union("getvalue getbuffer read readlines tobytes tolist".split())
_BLIND_NODES = (ast.Expr, ast.If, ast.While, ast.Assert, ast.Compare, ast.UnaryOp, ast.Delete)

_ANY_ENTRY = Hop(is_entry=True)
_MOST_WRAPPERS, _MOST_STEPS = 4, 5000


class _Value:
    def __init__(self, hops: tuple[Hop, ...], taken_by: UseKind | None = None, wrappers: int = 0) -> None:
        self.hops = hops
        #: The narrowest way in which an entry has been taken so far.
        self.taken_by = taken_by
        self.wrappers = wrappers
        self.next = hops[0] if hops else Hop()
        self.is_an_entry = taken_by is not None and not hops

    def inner(self, taken_by: UseKind | None = None) -> _Value:
        if self.wrappers:
            return _Value(self.hops[1:], self.taken_by, self.wrappers - 1)
        return _Value(self.hops[1:], min(self.taken_by, taken_by, key=_NARROWEST_FIRST.index))

    def wrapped(self, key: str | int | None = None) -> _Value:
        """As an entry of a new collection."""
        return _Value((Hop(is_entry=True, key=key), *self.hops), self.taken_by, self.wrappers + 1)

    def paired(self, position: int) -> _Value:
        """As `enumerate`, `zip` and `items` give its entries."""
        return self.inner("read").wrapped(position).wrapped()


def uses_of(hops: list[Hop], sources: Sources) -> list[tuple[UseKind, Mention]] | None:
    """Empty where the path has no variable of the user's, and None where their source is not to be had."""
    named = [(at, hop.variable) for at, hop in enumerate(hops) if hop.variable and sources.is_users(hop.variable)]
    if not named:
        return []
    if not any(sources.mentions_of(variable) for _, variable in named):
        return None
    flow = _Flow(sources, hops[named[-1][0]])
    for at, variable in named:
        flow.follow(sources.mentions_of(variable), _Value(tuple(hops[at + 1 :])))
    at, variable = named[-1]
    flow.note_origins(sources.mentions_of(variable), _Value(tuple(hops[at + 1 :])))
    return flow.finish()


class _Flow:
    def __init__(self, sources: Sources, last_variable: Hop) -> None:
        self._sources, self._last_variable = sources, last_variable
        self._uses: dict[tuple[UseKind, Mention], None] = {}
        self._waiting: list[tuple[SourceTree, Node, _Value]] = []
        self._seen: set[object] = set()

    def follow(self, mentions: Iterable[Mention], value: _Value) -> None:
        shape = (value.taken_by, len(value.hops), *(hop.key for hop in value.hops[: value.wrappers]))
        for tree, node in mentions if value.wrappers <= _MOST_WRAPPERS else ():
            if (node, shape) not in self._seen and len(self._seen) < _MOST_STEPS:
                self._seen.add((node, shape))
                self._waiting.append((tree, node, value))

    def note_origins(self, mentions: list[Mention], value: _Value) -> None:
        """`rows = load()` shows that `load` returned it, and `rows = data.train` that it has another name."""
        for tree, node in mentions:
            statement = tree.parent_of(node)
            statement = tree.parent_of(statement) if type(statement) is ast.Tuple else statement
            if type(node.ctx) is not ast.Store or type(statement) not in (ast.Assign, ast.AnnAssign):
                continue
            origin = statement.value.value if type(statement.value) is ast.Await else statement.value
            for other in [origin.body, origin.orelse] if type(origin) is ast.IfExp else [origin]:
                if type(other) in (ast.Name, ast.Attribute, ast.Subscript) and tree.parent_of(node) is statement:
                    self._bind(tree, other, value)
            callees = self._sources.callees_of(tree, origin) if type(origin) is ast.Call else []
            for home, function in callees:
                returns = (each for each in nodes_in(function) if type(each) is ast.Return and each.value)
                self._uses.update((("return", (home, each)), None) for each in returns)
            self._note_result(tree, origin)

    def _note_result(self, tree: SourceTree, origin: Node) -> None:
        if type(origin) in COMPREHENSIONS or (type(origin) is ast.Call and not self._sources.callees_of(tree, origin)):
            self._uses["result", (tree, origin)] = None

    def finish(self) -> list[tuple[UseKind, Mention]]:
        for tree, node, value in self._waiting:
            if type(getattr(node, "ctx", None)) is not ast.Store:
                self._visit(tree, node, value)
            elif type(tree.parent_of(node)) is ast.AugAssign:
                self._note("add", tree, node, value)
        return list(self._uses)

    def _note(self, kind: UseKind, tree: SourceTree, node: Node, value: _Value) -> None:
        """What is done to the owner of a variable is not done to the variable."""
        if self._last_variable not in value.hops:
            self._uses[kind if kind == "add" else value.taken_by or kind, (tree, node)] = None

    def _visit(self, tree: SourceTree, node: Node, value: _Value) -> None:
        parent = tree.parent_of(node)
        kind = type(parent)
        if kind is ast.Attribute:
            self._attribute(tree, parent, value)
        elif kind is ast.Subscript and parent.value is node:
            self._subscript(tree, parent, value)
        elif kind is ast.Call and parent.func is node:
            self._note("lookup", tree, node, value)
        elif kind is ast.Call or kind is ast.keyword:
            self._argument(tree, parent if kind is ast.keyword else node, value)
        elif kind in (ast.Assign, ast.AnnAssign, ast.NamedExpr):
            for target in parent.targets if kind is ast.Assign else [parent.target]:
                self._bind(tree, target, value)
        elif kind in (ast.For, ast.AsyncFor, ast.comprehension):
            if parent.iter is node:
                self._iterate(tree, parent, value)
        elif kind is ast.Return:
            self._return(tree, parent, value)
        elif kind is ast.Tuple or kind is ast.List:
            self.follow([(tree, parent)], value.wrapped(parent.elts.index(node)))
        elif kind is ast.Dict and node in parent.values:
            key = parent.keys[parent.values.index(node)]
            self.follow([(tree, parent)], value.wrapped(_constant_key(key)) if key else value)
        elif kind in COMPREHENSIONS:
            self.follow([(tree, parent)], value.wrapped())
        elif kind is ast.Compare and value.next.is_entry and _tests_membership(parent, node):
            if not value.next.is_value:
                self._note("lookup", tree, node, value.inner("lookup"))
        elif kind in (ast.BoolOp, ast.Await, ast.IfExp) or (_joins(parent) and value.next.is_entry):
            self.follow([] if kind is ast.IfExp and parent.test is node else [(tree, parent)], value)
        elif kind not in _BLIND_NODES or (kind is ast.Compare and not value.hops):
            self._note("read", tree, node, value)

    def _attribute(self, tree: SourceTree, node: Node, value: _Value) -> None:
        name, call = node.attr, tree.parent_of(node)
        if name == value.next.name:
            self.follow([(tree, node)], value.inner())
        elif type(node.ctx) is not ast.Load or name in _BLIND_METHODS:
            return
        elif name in _MEASURES:
            if value.is_an_entry:
                self._note("read", tree, node, value)
        elif value.next.is_entry and type(call) is ast.Call and call.func is node:
            self._method_of_collection(tree, call, value)
        elif value.next.class_file in self._sources.user_files:
            # Another field of the user's own class reads nothing of this one. A method may.
            if self._sources.definitions_named(name):
                self._note("method", tree, node, value)
        elif value.wrappers or value.next.key is not None or name in _EXPORTS or name.startswith("to_"):
            self._note("read", tree, node, value)
        else:
            self._note("add" if name in _ADDS else "method", tree, node, value)

    def _method_of_collection(self, tree: SourceTree, call: Node, value: _Value) -> None:
        name = call.func.attr
        if name in _TAKES_ONE:
            self._take(tree, call, call.args[0] if call.args else None, value)
        if name in _ADDS:
            self._note("add", tree, call, value)
        elif name in _VIEWS or name == "items":
            self.follow([(tree, call)], value.paired(1) if name == "items" else value)
        elif name not in _TAKES_ONE:
            self._note("read", tree, call, value)

    def _subscript(self, tree: SourceTree, node: Node, value: _Value) -> None:
        index = index_of(node)
        if type(node.ctx) is not ast.Load:
            if type(node.ctx) is ast.Store:
                self._note("add", tree, node, value)
                # As in `table["score"] = table.apply(score)`.
                self._note_result(tree, getattr(tree.parent_of(node), "value", None))
        elif not value.next.is_entry:
            self._note("method", tree, node, value)
        elif type(index) is not ast.Slice:
            self._take(tree, node, index, value)
        else:
            is_few = negated(index.lower) or (index.lower is None and type(index.upper) is ast.Constant)
            self.follow([(tree, node)], value.inner("peek").wrapped() if is_few else value)

    def _take(self, tree: SourceTree, node: Node, index: Node | None, value: _Value) -> None:
        """`node` is the entry for `index`, or with None the next one."""
        key, wanted = _constant_key(index), value.next.key
        if key is not None and wanted is not None:
            if key == wanted or (type(key) is int and key < 0):
                self.follow([(tree, node)], value.inner())
        else:
            is_removed = (
                type(node) is ast.Call and last_name(node.func).startswith("pop") and (index is None or key == 0)
            )
            self.follow([(tree, node)], value.inner("read" if is_removed else "lookup" if key is None else "peek"))

    def _iterate(self, tree: SourceTree, loop: Node, value: _Value) -> None:
        if value.next.is_entry:
            block = tree.parent_of(loop) if type(loop) is ast.comprehension else loop
            self._bind(tree, loop.target, value.inner("read"), block.end_lineno)
        else:
            self._note("read", tree, loop.iter, value)

    def _argument(self, tree: SourceTree, argument: Node, value: _Value) -> None:
        call = tree.parent_of(argument)
        if type(call) is not ast.Call:
            return
        name, callees = last_name(call.func), self._sources.callees_of(tree, call)
        parameters = [(home, function, _parameter_for(argument, call, home, function)) for home, function in callees]
        if parameters and all(parameter for _, _, parameter in parameters):
            for home, function, parameter in parameters:
                self.follow(self._sources.mentions_of_name(home, parameter, function), value)
        elif name in _COPIES and value.next.is_entry:
            if name in _COMPARERS:
                self._note("read", tree, call, value)
            self.follow([(tree, call)], value)
        elif name in ("enumerate", "zip") and value.next.is_entry and argument in call.args:
            self.follow([(tree, call)], value.paired(1 if name == "enumerate" else call.args.index(argument)))
        elif name not in _BLIND_FUNCTIONS or (name == "len" and value.is_an_entry):
            self._note("read", tree, call, _Value((), value.taken_by) if name in _SERIALIZERS else value)

    def _return(self, tree: SourceTree, statement: Node, value: _Value) -> None:
        self._note("return", tree, statement, value)
        function: Node = tree.around(statement, FUNCTIONS)
        for home, mention in self._sources.mentions_of_function(tree, function):
            call = home.parent_of(mention)
            if type(call) is ast.Call and call.func is mention:
                self.follow([(home, call)], value)
            elif any(last_name(decorator).endswith("property") for decorator in function.decorator_list):
                self.follow([(home, mention)], value)

    def _bind(self, tree: SourceTree, target: Node, value: _Value, last_line: float = float("inf")) -> None:
        """Follows what is assigned to `target`. A loop's variable counts only as far as `last_line`."""
        kind = type(target)
        if kind is ast.Name:
            scope = tree.scope_of(target)
            mentions = self._sources.mentions_of_name(tree, target.id, tree.home_of(target.id, scope))
            first_line = scope.lineno if type(scope) in COMPREHENSIONS else target.lineno
            is_loop = last_line < float("inf")
            self.follow(
                (
                    (home, node)
                    for home, node in mentions
                    if (home is tree and first_line <= node.lineno <= last_line)
                    or not (is_loop or home.scope_of(node) is scope)
                ),
                value,
            )
        elif kind is ast.Attribute:
            owner = tree.around(target, (ast.ClassDef,))
            classes = [owner.name, *map(last_name, owner.bases)] if owner else []
            self.follow(self._sources.mentions_of_attribute(target.attr, classes), value)
        elif kind is ast.Subscript:
            self._bind(tree, target.value, value.wrapped(_constant_key(index_of(target))))
        elif kind in (ast.Tuple, ast.List) and value.next.is_entry:
            for position, part in enumerate(target.elts):
                if value.next.key in (position, None):
                    self._bind(tree, part, value.inner(), last_line)
        else:
            self._note("read", tree, target, value)


def _tests_membership(comparison: Node, node: Node) -> bool:
    pairs = zip(comparison.ops, comparison.comparators)
    return any(right is node and type(operator) in (ast.In, ast.NotIn) for operator, right in pairs)


def _joins(node: Node) -> bool:
    return type(node) is ast.BinOp and type(node.op) in (ast.Add, ast.Mult, ast.BitOr)


def _constant_key(index: Node) -> str | int | None:
    magnitude: Node = negated(index) or index
    key = magnitude.value if type(magnitude) is ast.Constant else None
    if not isinstance(key, (str, int)):
        return None
    return key if magnitude is index else -1


def _parameter_for(argument: Node, call: Node, tree: SourceTree, function: Node) -> str:
    """Empty where it goes to `*args` or `**kwargs`."""
    names = [each.arg for each in function.args.posonlyargs + function.args.args]
    if type(argument) is ast.keyword:
        return str(argument.arg) if argument.arg in names + [each.arg for each in function.args.kwonlyargs] else ""
    is_static = "staticmethod" in map(last_name, function.decorator_list)
    position = call.args.index(argument) + (type(tree.scope_of(function)) is ast.ClassDef and not is_static)
    return str(names[position]) if position < len(names) else ""
