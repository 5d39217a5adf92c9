"""The walk as guppy3 does it: its shortest-path steps find the objects of the census, and the way to each.

guppy sees references that `gc` does not, such as a static type's and those of the interpreter's own state. Only its C
core is used: `hpy().heap()` would run a collection, call `dir` on every class and `__sizeof__` on every object.
"""

from __future__ import annotations

from _weakref import getweakrefcount, getweakrefs
from bisect import bisect_right
from itertools import compress, count, filterfalse, repeat
from operator import is_
from sys import _getframe
from types import BuiltinFunctionType, CellType, CodeType, FrameType, FunctionType

from ...system.c_api import python_function
from ..reading.raw_memory import WORD
from ..reading.referents import get_referents
from .walk import HUGE_SIZE, Span, Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..budget import Budget
    from .walk import Groups, Instances

#: By `id`. Counting a collection's entries is far quicker than listing them, which touches each one.
_LEAVES = frozenset(map(id, (str, bytes, int, float)))
_SIZED = frozenset(map(id, (tuple, list, dict, set, frozenset)))
_FEW_REFERENCES = frozenset(map(id, (FunctionType, CodeType, BuiltinFunctionType, CellType, type)))

_contains = python_function("PySequence_Contains", 2)


class _Step:
    """One batch, sorted into what guppy follows and what is followed for it."""

    def __init__(self) -> None:
        self.parents: list[object] = []
        self.codes: list[object] = []
        self.hidden: list[object] = []
        #: Roughly how many guppy will meet.
        self.references = 0

    def add(self, instances: Instances, members: list[Any]) -> None:
        kind = instances.kind
        if kind is CodeType:
            self.codes += members
        elif instances.hidden_links is not None:
            self.hidden += instances.hidden_links(members)
        if kind is FrameType:
            # guppy would read a running frame's stack, which may be stale.
            self.hidden += get_referents(*members)
            return
        self.parents += members
        if id(kind) in _SIZED:
            self.references += sum(map(len, members))
        elif id(kind) not in _FEW_REFERENCES:
            self.references += len(get_referents(*members))


class GuppyWalk(Walk):
    method = "guppy"

    def __init__(self, budget: Budget, limits: dict[int, int], modules: dict[str, Any]) -> None:
        super().__init__(budget, limits)
        self._core, self._sets = modules["guppy.heapy.heapyc"], modules["guppy.sets"]
        self._view = self._core.HeapView(self._core.RootState, ())
        # guppy leaves out objects that carry this tag, and by default that is None.
        self._view._hiding_tag_ = object()
        # The state leads to our own frames, and a program that uses guppy leads to the state.
        self._visited = self._sets.mutnodeset([self._core.RootState])
        #: By the `id` of a span that guppy found: from each of its objects to the one that refers to it.
        self._edges: dict[int, Any] = {}

    def has_object_at(self, address: int) -> bool:
        # A set of guppy's compares addresses and reads nothing there, so it can be asked about any.
        if _contains is None or address % WORD:
            return False
        return bool((_contains(id(self._visited), address) or 0) & 0xFFFFFFFF == 1)  # It returns a C int.

    def unseen(self, objects: list[object]) -> list[object]:
        return list(filterfalse(self._visited.__contains__, objects))

    def interpreter_roots(self) -> list[tuple[str, object]]:
        state, outermost = self._core.RootState, _getframe(1)
        while outermost.f_back is not None:
            outermost = outermost.f_back
        # guppy would otherwise take hold of this very frame.
        self._view.limitframe = outermost
        try:
            found = self._view.shpathstep(self._core.NodeGraph(), self._sets.immnodeset([state]), self._visited)
            return [(self._field_name(obj), obj) for obj in found if type(obj) is not FrameType]
        finally:
            self._view.limitframe = None

    def _field_name(self, obj: object) -> str:
        """`i0_t1234_dict` is the field `dict` of a thread's state."""
        relations = self._view.relate(self._core.RootState, obj)
        name = next((name for names in relations for name in names if type(name) is str), "state")
        return "_".join(part for part in name.split("_") if not part[1:].isdigit()) or "state"

    def _end_of_batch(self, start: int) -> int:
        """Within a batch guppy goes by address, so a library's objects must not share one with the user's."""
        end, at = super()._end_of_batch(start), bisect_right(self._span_starts, start)
        lineage = self._spans[at - 1].lineage
        while at < len(self._spans) and self._span_starts[at] < end:
            if self._spans[at].lineage is not lineage:
                return self._span_starts[at]
            at += 1
        return end

    def _step(self, span: Span, groups: Groups) -> bool:
        step = _Step()
        for instances, members in groups:
            if id(instances.kind) not in _LEAVES:
                step.add(instances, members)
        if step.references + len(step.hidden) > HUGE_SIZE:
            return False
        # The hidden links come first: the way to a context's value is not to run through its table's nodes.
        self._add(step.hidden, span)
        edges, weak_edges = self._core.NodeGraph(), self._core.NodeGraph()
        # guppy sees a code object's parts, but takes the weak references to it for its own as well.
        for code in compress(step.codes, map(getweakrefcount, step.codes)):
            weak_edges.add_edges_n1([code], getweakrefs(code)[0])
        new = self._view.shpathstep(edges, self._sets.mutnodeset(step.parents), self._visited, weak_edges, True)
        if new:
            found = Span(span.batch, span.batch_start, self._span_of(span.batch_start))
            self._edges[id(found)] = edges
            self._visited |= new
            self._append(new, found)
        return True

    def _mark_seen(self, found: list[object]) -> list[object]:
        # `tas` adds an object, and says whether it was there already.
        return list(filterfalse(self._visited.tas, found))

    def _find_parent(self, position: int) -> int | None:
        span = self._span_of(position)
        if id(span) not in self._edges:
            return super()._find_parent(position)
        (parent,) = self._edges[id(span)][self.objects[position]]
        return next(compress(count(span.batch_start), map(is_, span.batch, repeat(parent))))
