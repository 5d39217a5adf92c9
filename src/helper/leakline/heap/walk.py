"""A breadth-first walk over the heap, in batches, so that the work per object is done in C."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict, deque
from itertools import chain, compress, count, islice, repeat
from operator import is_, not_
from types import CodeType

from .budget import Budget
from .hidden_links import hidden_links_of
from .limits import WEAK_KEY_DICTIONARY, limited_stores, may_be_limited
from .objects import base_named
from .raw_memory import addresses_in
from .referents import get_referents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Collection, Iterable

    from .hidden_links import Finder

    Groups = list[tuple["Instances", list[Any]]]

_BATCH, _SEARCH_CHUNK = 512, 2048
#: A collection with more references than this gives only its two ends at first, so that it cannot use up the budget.
HUGE_SIZE, _END = 50_000, 2_000

#: Why an object's references are followed late. An object found through one has no better holder.
HUGE, WEAKLY_KEYED, LIMITED = range(3)


class Instances:
    """The objects of one type that the walk has been through."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.objects: list[Any] = []
        self.hidden_links: Finder | None = hidden_links_of(kind)
        self.may_be_limited = may_be_limited(kind)
        self.is_weakly_keyed = base_named(kind, [WEAK_KEY_DICTIONARY]) is not None


class Span:
    """Objects that were found together, and the batch that they were found from."""

    def __init__(self, batch: list[object], batch_start: int, source: Span | None) -> None:
        """`source` is the span that the batch begins in. Roots have none."""
        self.batch = batch
        self.batch_start = batch_start
        self.depth: int = 0 if source is None else source.depth + 1
        #: The same for all that descend from one set of roots.
        self.lineage: object = object() if source is None else source.lineage


class Walk:
    """Objects are known by their position: the order in which they were found."""

    #: Who follows the references, as a run file names it.
    method = "gc"

    def __init__(self, budget: Budget, limits: dict[int, int]) -> None:
        self._budget = budget
        self.cut_short: str | None = None
        self.objects: list[object] = []
        #: By `id`, in the same order.
        self._seen: dict[int, object] = {}
        #: By the `id` of the type.
        self.instances: dict[int, Instances] = {}
        #: The most entries that a container keeps, by its `id`.
        self.limits = dict(limits)
        self.postponed: dict[int, list[int]] = {HUGE: [], WEAKLY_KEYED: [], LIMITED: []}
        #: Picks the code objects whose constants and bytecode are followed.
        self.code_to_enter: Callable[[list[object]], list[object]] = list
        self._next = 0
        self._span_starts: list[int] = []
        self._spans: list[Span] = []
        self._parents: dict[int, int | None] = {}

    def add_roots(self, roots: Iterable[object], follow: bool = True) -> range:
        """The positions of those that are new. With `follow` false, they wait for `resume`."""
        start = len(self.objects)
        self._add(list(roots), Span([], 0, None))
        if not follow:
            assert self._next == start or self.cut_short, "Earlier roots would be skipped."
            self._next = len(self.objects)
        return range(start, len(self.objects))

    def resume(self, positions: Iterable[int]) -> None:
        """Follows objects that were left for later, and all that they lead to."""
        for position in positions:
            if not self.has_budget():
                return
            span = Span([self.objects[position]], position, self._span_of(position))
            if not self._step(span, self._by_type(span.batch)):
                self._add(self.referents(span.batch), span)
        self.run()

    def resume_postponed(self, *reasons: int) -> None:
        """Until none is left. The first reason goes first, also among those that turn up meanwhile."""
        while self.cut_short is None:
            reason = next((reason for reason in reasons if self.postponed[reason]), None)
            if reason is None:
                return
            positions, self.postponed[reason] = self.postponed[reason], []
            self.resume(positions)

    def resume_after_cut(self, extra: Budget, *reasons: int) -> None:
        """Drops the objects that still wait their turn, for some that were postponed. The walk stays cut short."""
        cut_short, self.cut_short = self.cut_short, None
        self._budget = Budget(extra.left(), len(self.objects) + extra.objects)
        self._next = len(self.objects)
        self.resume_postponed(*reasons)
        self.cut_short = cut_short

    def run(self) -> None:
        while self._next < len(self.objects) and self.has_budget():
            start = self._next
            batch = self.objects[start : self._end_of_batch(start)]
            self._next += len(batch)
            self._follow(batch, start)

    def has_budget(self) -> bool:
        if self.cut_short is None and len(self.objects) > self._budget.objects:
            self.cut_short = "memory"
        if self.cut_short is None and self._budget.is_spent():
            self.cut_short = "time"
        return self.cut_short is None

    def referents(self, batch: list[object]) -> list[object]:
        return get_referents(*batch) + _hidden_links(self._by_type(batch))

    def has_object_at(self, address: int) -> bool:
        return address in self._seen

    def object_at(self, address: int) -> object:
        """None unless the walk has found an object there."""
        return self._seen.get(address)

    def unseen(self, objects: list[object]) -> list[object]:
        return list(compress(objects, map(not_, map(self._seen.__contains__, map(id, objects)))))

    def interpreter_roots(self) -> list[tuple[str, object]]:
        """What the interpreter's own state refers to, by the name of the field. `gc` cannot say."""
        return []

    def positions_of(self, ids: set[int]) -> dict[int, int]:
        """By `id`, for those that were found."""
        positions: dict[int, int] = {}
        addresses = addresses_in(self.objects)
        starts = range(0, len(self.objects), _SEARCH_CHUNK)
        # From both ends: the user's objects come first, and those with no Python holder last.
        for start in islice(chain.from_iterable(zip(starts, reversed(starts))), len(starts)):
            if len(positions) == len(ids):
                break
            chunk = addresses[start : start + _SEARCH_CHUNK]
            if not ids.isdisjoint(chunk):
                positions.update(compress(zip(chunk, count(start)), map(ids.__contains__, chunk)))
        return positions

    def depth_of(self, position: int) -> int:
        return self._span_of(position).depth

    def path_to(self, position: int) -> list[int]:
        """From a root."""
        path = []
        at: int | None = position
        while at is not None:
            path.append(at)
            if at not in self._parents:
                self._parents[at] = self._find_parent(at)
            at = self._parents[at]
        return path[::-1]

    def referrers_in(self, batch: list[object], target: object) -> Iterable[int]:
        """Indexes into the batch, found by halving it."""
        if not any(map(is_, self.referents(batch), repeat(target))):
            return
        if len(batch) == 1:
            yield 0
            return
        half = len(batch) // 2
        yield from self.referrers_in(batch[:half], target)
        yield from (half + index for index in self.referrers_in(batch[half:], target))

    def _follow(self, batch: list[object], start: int) -> None:
        groups = self._by_type(batch)
        late: dict[int, int] = {}
        for instances, members in groups:
            instances.objects += members
            if instances.is_weakly_keyed:
                late.update(zip(map(id, members), repeat(WEAKLY_KEYED)))
            elif instances.may_be_limited:
                for member in members:
                    self.limits.update((id(store), limit) for store, limit in limited_stores(member))
        if self.limits:
            late.update(zip(filter(self.limits.__contains__, map(id, batch)), repeat(LIMITED)))
        if late:
            for index in compress(count(), map(late.__contains__, map(id, batch[:]))):
                self.postponed[late[id(batch[index])]].append(start + index)
                batch[index] = None
            groups = self._by_type(batch)
        source = self._span_of(start)
        if self._step(Span(batch, start, source), self._to_enter(groups)):
            return
        for position, obj in enumerate(batch, start):
            span = Span([obj], position, source)
            if not self._step(span, self._to_enter(self._by_type(span.batch))):
                self.postponed[HUGE].append(position)
                referents = self.referents(span.batch)
                self._add(referents[:_END] + referents[-_END:], span)

    def _to_enter(self, groups: Groups) -> Groups:
        return [(each, self.code_to_enter(members) if each.kind is CodeType else members) for each, members in groups]

    def _end_of_batch(self, start: int) -> int:
        return start + _BATCH

    def _step(self, span: Span, groups: Groups) -> bool:
        """Adds what the span's batch refers to. False, with nothing done, when that is too much to take at once."""
        referents, hidden = get_referents(*span.batch), _hidden_links(groups)
        if len(referents) + len(hidden) > HUGE_SIZE:
            return False
        self._add(referents + hidden, span)
        return True

    def _by_type(self, batch: list[object]) -> Groups:
        groups: defaultdict[int, list[object]] = defaultdict(list)
        deque(map(list.append, map(groups.__getitem__, map(id, map(type, batch))), batch), 0)
        for type_id in groups:
            if type_id not in self.instances:
                self.instances[type_id] = Instances(type(groups[type_id][0]))
        return list(zip(map(self.instances.__getitem__, groups), groups.values()))

    def _add(self, found: list[object], span: Span) -> None:
        for offset in range(0, len(found), HUGE_SIZE):
            if offset and not self.has_budget():
                break
            self._append(self._mark_seen(found[offset : offset + HUGE_SIZE]), span)

    def _mark_seen(self, found: list[object]) -> list[object]:
        """Gives those that are new, in their order."""
        seen, before = self._seen, len(self._seen)
        seen.update(zip(map(id, found), found))
        return list(islice(reversed(seen.values()), len(seen) - before))[::-1]

    def _append(self, new: Collection[object], span: Span) -> None:
        if new:
            self._span_starts.append(len(self.objects))
            self._spans.append(span)
            self.objects += new

    def _span_of(self, position: int) -> Span:
        return self._spans[bisect_right(self._span_starts, position) - 1]

    def _find_parent(self, position: int) -> int | None:
        span = self._span_of(position)
        if len(span.batch) <= 1:
            return span.batch_start if span.batch else None
        target, batch, start = self.objects[position], span.batch, span.batch_start
        index = next(compress(count(), map(is_, get_referents(*batch), repeat(target))), None)
        if index is None:
            return next((start + index for index in self.referrers_in(batch, target)), None)
        while len(batch) > 1:
            half = len(batch) // 2
            before = len(get_referents(*batch[:half]))
            if index < before:
                batch = batch[:half]
            else:
                batch, start, index = batch[half:], start + half, index - before
        return start


def _hidden_links(groups: Groups) -> list[object]:
    hidden: list[object] = []
    for instances, members in groups:
        if instances.hidden_links is not None:
            hidden += instances.hidden_links(members)
    return hidden
