"""Recognises the usual ways of keeping a hand-written cache or buffer to a limit."""

from __future__ import annotations

import _ast as ast

from .syntax import FUNCTIONS, index_of, last_name, negated, nodes_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator, Mapping

    from .sources import Mention
    from .syntax import Node, SourceTree

_APPENDS = frozenset(["append", "appendleft", "add", "extend", "insert", "update", "setdefault", "heappush"])
_REMOVES = frozenset(["pop", "popitem", "popleft", "clear", "remove", "discard", "heappop"])
_TAKES_A_FEW = frozenset(["nlargest", "nsmallest", "islice"])
_IS_FULL, _HAS_ROOM = (ast.Gt, ast.GtE, ast.Eq), (ast.Lt, ast.LtE)
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Lt: ast.Gt, ast.LtE: ast.GtE}
_LARGEST_POWER = 64


def limit_of(mentions: list[Mention], numbers: Mapping[str, int]) -> int | None:
    """The most entries that the code lets a container have. `numbers` are the whole numbers in reach, by name."""
    by_tree: dict[SourceTree, list[Node]] = {}
    for tree, node in mentions:
        by_tree.setdefault(tree, []).append(node)
    terms = (term for tree, nodes in by_tree.items() for term in _Container(tree, nodes).limits())
    return next(filter(None, (_value_of(term, numbers) for term in terms)), None)


class _Container:
    """A container, by the nodes that mention it in one file."""

    def __init__(self, tree: SourceTree, mentions: list[Node]) -> None:
        self._tree, self._mentions = tree, mentions

    def limits(self) -> Iterator[Node]:
        yield from self._evicts_when_full()
        yield from self._keeps_the_last()
        yield from self._adds_only_when_there_is_room()
        yield from self._writes_round_a_ring()

    def _evicts_when_full(self) -> Iterator[Node]:
        """`if len(cache) > LIMIT:`, and then a line, or a call of a function nearby, that removes from it."""
        for limit, body in self._tests_of_length(_IS_FULL):
            names = {last_name(node.func) for node in nodes_in(*body) if type(node) is ast.Call}
            called = [each for name in names for each in self._tree.definitions.get(name, ())]
            if any(map(self._removes, self._within(*body, *(each for each in called if type(each) in FUNCTIONS)))):
                yield limit

    def _keeps_the_last(self) -> Iterator[Node]:
        """`del history[:-LIMIT]` or `history = history[-LIMIT:]`."""
        for mention in self._mentions:
            part = self._tree.parent_of(mention)
            if type(part) is not ast.Subscript or type(part.slice) is not ast.Slice:
                continue
            lower, upper = part.slice.lower, part.slice.upper
            if type(part.ctx) is ast.Del and lower is None:
                yield negated(upper)
            elif upper is None and any(self._assigned_to(each) is part for each in self._mentions):
                yield negated(lower)

    def _adds_only_when_there_is_room(self) -> Iterator[Node]:
        """`if len(sample) < LIMIT:` around every line that adds to it."""
        for limit, body in self._tests_of_length(_HAS_ROOM):
            inside = self._within(*body)
            # Beside `append`, an assignment to an index replaces an item. With none, it is how a dict grows.
            adds = list(filter(self._appends if any(map(self._appends, inside)) else self._stores, self._mentions))
            if adds and set(adds) <= set(inside):
                yield limit

    def _writes_round_a_ring(self) -> Iterator[Node]:
        """Its one store is `slots[count % LIMIT] = item`, or has an index that is set to such a remainder."""
        stores = list(filter(self._stores, self._mentions))
        if len(stores) != 1 or any(map(self._appends, self._mentions)):
            return
        index = index_of(self._tree.parent_of(stores[0]))
        same = self._tree.attributes if type(index) is ast.Attribute else self._tree.names
        for value in [index, *map(self._assigned_to, same.get(last_name(index), ()))]:
            if type(value) is ast.BinOp and type(value.op) is ast.Mod:
                yield value.right

    def _tests_of_length(self, operators: tuple[type, ...]) -> Iterator[tuple[Node, list[Node]]]:
        """Each `len(container) OPERATOR limit` that decides an `if` or a `while`: the limit, and the body."""
        parent_of = self._tree.parent_of
        for length in map(parent_of, self._mentions):
            test = parent_of(length)
            if type(length) is not ast.Call or last_name(length.func) != "len" or type(test) is not ast.Compare:
                continue
            operator, limit = type(test.ops[0]), test.comparators[0]
            if limit is length:
                operator, limit = _MIRRORED.get(operator, operator), test.left
            while type(parent_of(test)) is ast.BoolOp and _is_decisive(test, parent_of(test), operator in _HAS_ROOM):
                test = parent_of(test)
            if operator in operators and type(parent_of(test)) in (ast.If, ast.While):
                yield limit, parent_of(test).body

    def _within(self, *roots: Node) -> list[Node]:
        return list(set(self._mentions).intersection(nodes_in(*roots)))

    def _called_with(self, mention: Node) -> str:
        """`pop` for `cache.pop()`, and `heappop` for `heappop(cache)`."""
        parent = self._tree.parent_of(mention)
        is_heap_call = type(parent) is ast.Call and last_name(parent.func).startswith("heap")
        return last_name(parent.func if is_heap_call else parent)

    def _appends(self, mention: Node) -> bool:
        return self._called_with(mention) in _APPENDS or type(self._tree.parent_of(mention)) is ast.AugAssign

    def _stores(self, mention: Node) -> bool:
        part = self._tree.parent_of(mention)
        return type(part) is ast.Subscript and part.value is mention and type(part.ctx) is ast.Store

    def _removes(self, mention: Node) -> bool:
        part = self._tree.parent_of(mention)
        if self._called_with(mention) in _REMOVES or (type(part) is ast.Subscript and type(part.ctx) is ast.Del):
            return True
        value = self._assigned_to(mention)
        # `rows = sorted(rows)` keeps every entry.
        return value is not None and (not self._within(value) or any(map(_takes_a_part, nodes_in(value))))

    def _assigned_to(self, target: Node) -> Node | None:
        """The value in `target = value` or `target[:] = value`, also as one of several."""
        parent = self._tree.parent_of(target)
        if type(parent) is ast.Subscript and type(parent.slice) is ast.Slice:
            return self._assigned_to(parent)
        if type(getattr(target, "ctx", None)) is not ast.Store:
            return None
        if type(parent) is ast.Tuple:
            values = self._assigned_to(parent)
            is_paired = type(values) is ast.Tuple and len(values.elts) == len(parent.elts)
            return values.elts[parent.elts.index(target)] if values is not None and is_paired else None
        return parent.value if type(parent) in (ast.Assign, ast.AnnAssign) else None


def _is_decisive(test: Node, whole: Node, guards_adding: bool) -> bool:
    """Whether the rest of an `and` or `or` leaves the limit standing. `if limit and len(cache) > limit` does."""
    if (type(whole.op) is ast.And) == guards_adding:
        return True
    names = set(map(last_name, nodes_in(test)))
    others = (each.left if type(each) is ast.Compare else each for each in whole.values if each is not test)
    return not guards_adding and all(last_name(each) in names - {""} for each in others)


def _takes_a_part(node: Node) -> bool:
    if type(node) is ast.Slice:
        return node.lower is not None or node.upper is not None
    return type(node) is ast.Call and last_name(node.func) in _TAKES_A_FEW


def _value_of(term: Node, numbers: Mapping[str, int]) -> int | None:
    """Of products and powers of numbers and names, as in `2 * self.size` and `10**5`."""
    value: object = None
    if type(term) is ast.Constant:
        value = term.value
    # `self.config.size` may be another number than the `size` that is in reach.
    elif type(term) is ast.Name or (type(term) is ast.Attribute and type(term.value) is ast.Name):
        value = numbers.get(last_name(term))
    elif type(term) is ast.BinOp:
        left, right = _value_of(term.left, numbers), _value_of(term.right, numbers)
        if left and right and type(term.op) is ast.Mult:
            value = left * right
        elif left and right and type(term.op) is ast.Pow and right <= _LARGEST_POWER:
            value = left**right
    return value if type(value) is int and 0 < value < 1 << 63 else None
