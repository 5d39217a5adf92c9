"""A breadth-first walk over the heap, in batches, so that the work per object is done in C."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict, deque
from itertools import chain, compress, count, islice, repeat
from operator import is_
from types import CodeType

from ..budget import Budget
from ..reading.hidden_links import hidden_links_of
from ..reading.limits import WEAK_KEY_DICTIONARY, limited_stores, may_be_limited
from ..reading.objects import base_named, length_reader
from ..reading.raw_memory import READABLE, addresses_in, object_at
from ..reading.referents import get_referents
from .address_set import AddressSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Collection, Iterable, Iterator, Literal

    from ..reading.hidden_links import Finder

    Groups = list[tuple["Instances", list[Any]]]

_BATCH, _SEARCH_CHUNK = 512, 2048
#: A collection with more references than this gives only its two ends at first, so that it cannot use up the budget.
HUGE_SIZE, _END = 50_000, 2_000
#: Nor can many smaller ones, such as a table's rows: of those of one size and depth, the first `HUGE_SIZE` references
#: are followed and the rest wait. A collection with no more entries than this is a record, and never waits.
_RECORD_SIZE = 32
#: The walk asks `has_enough` after so many objects, and again each time that they have doubled.
_FIRST_CHECK = 40_000


#: Why an object's references are followed late. An object found through one has no better holder.
HUGE, WEAKLY_KEYED, LIMITED = range(3)


class Instances:
    """The objects of one type that the walk has been through."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.objects: list[Any] = []
        self.hidden_links: Finder | None = hidden_links_of(kind)
        self.may_be_limited = may_be_limited(kind)
        self.length_of = length_reader(kind)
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
    method: Literal["gc", "guppy"] = "gc"

    def __init__(self, budget: Budget, limits: dict[int, int]) -> None:
        self._budget = budget
        #: Why it ended early: it had met what it came for, or had used up its budget.
        self.cut_short: Literal["enough", "time", "memory"] | None = None
        self.objects: list[object] = []
        self._seen = AddressSet()
        #: By the `id` of the type.
        self.instances: dict[int, Instances] = {}
        #: The most entries that a container keeps, by its `id`.
        self.limits = dict(limits)
        self.postponed: dict[int, list[int]] = {HUGE: [], WEAKLY_KEYED: [], LIMITED: []}
        #: Picks the code objects whose constants and bytecode are followed.
        self.code_to_enter: Callable[[list[object]], list[object]] = list
        self.has_enough: Callable[[Walk], bool] | None = None
        self._next_check = _FIRST_CHECK
        #: By depth and order of size, the references of the collections that were met.
        self._bulk: defaultdict[tuple[int, int], int] = defaultdict(int)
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
            if _is_huge(span.batch[0]) or not self._step(span, self._by_type(span.batch)):
                for part in self._parts_of(span.batch[0]):
                    self._add(part, span)
                    self.run()
                    if not self.has_budget():
                        return
            elif len(self.objects) - self._next > HUGE_SIZE:
                self.run()
        self.run()

    def follow_some(self, position: int, referents: list[object], late: list[object]) -> range:
        """Of an object that was left for later. Gives the positions of the `late` ones, which wait for `resume` too."""
        span, start = Span([self.objects[position]], position, self._span_of(position)), len(self.objects)
        self._add(late, span)
        self._next = end = len(self.objects)
        self._add(referents, span)
        return range(start, end)

    def resume_postponed(self, *reasons: int) -> None:
        """Until none is left. The first reason goes first, also among those that turn up meanwhile."""
        while self.cut_short is None:
            reason = next((reason for reason in reasons if self.postponed[reason]), None)
            if reason is None:
                return
            positions, self.postponed[reason] = self.postponed[reason], []
            if reason == LIMITED:
                # What two of them share stays for as long as the larger one keeps it.
                positions.sort(key=lambda position: -self.limits[id(self.objects[position])])
            self.resume(positions)

    def resume_after_cut(self, seconds: float, objects: int, *reasons: int) -> None:
        """Drops the objects that still wait their turn, for some that were postponed. The walk stays cut short."""
        cut_short, self.cut_short = self.cut_short, None
        self._budget = Budget(seconds)
        self._budget.objects = len(self.objects) + objects
        self._next, self.has_enough = len(self.objects), None
        self.resume_postponed(*reasons)
        self.cut_short = cut_short

    def run(self) -> None:
        while self._next < len(self.objects) and self.has_budget():
            start = self._next
            batch = self.objects[start : self._end_of_batch(start)]
            self._next += len(batch)
            self._follow(batch, start)

    def has_budget(self, also_held: int = 0) -> bool:
        """`also_held` counts the objects in the caller's own tables."""
        if self.cut_short is None and len(self.objects) + also_held > self._budget.objects:
            self.cut_short = "memory"
        if self.cut_short is None and self._budget.is_spent():
            self.cut_short = "time"
        if self.cut_short is None and self.has_enough is not None and self._next > self._next_check:
            self._next_check *= 2
            self.cut_short = "enough" if self.has_enough(self) else None
        return self.cut_short is None

    def referents(self, batch: list[object]) -> list[object]:
        return get_referents(*batch) + _hidden_links(self._by_type(batch))

    def has_object_at(self, address: int) -> bool:
        return address in self._seen

    def object_at(self, address: int) -> object:
        """None unless the walk has found an object there."""
        return object_at(address) if READABLE and self.has_object_at(address) else None

    def unseen(self, objects: list[object]) -> list[object]:
        return [obj for obj in objects if id(obj) not in self._seen]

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
        source = self._span_of(start)
        late: dict[int, int] = {}
        for instances, members in groups:
            instances.objects += members
            late.update(zip(map(id, self._bulk_among(instances, members, source.depth)), repeat(HUGE)))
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
                if late[id(batch[index])] == HUGE and _is_huge(batch[index]):
                    self._add(_ends_of(batch[index]), Span([batch[index]], start + index, source))
                batch[index] = None
            groups = self._by_type(batch)
        if self._step(Span(batch, start, source), self._to_enter(groups)):
            return
        for position, obj in enumerate(batch, start):
            span = Span([obj], position, source)
            if not self._step(span, self._to_enter(self._by_type(span.batch))):
                self.postponed[HUGE].append(position)
                referents = self.referents(span.batch)
                self._add(referents[:_END] + referents[-_END:], span)

    def _bulk_among(self, instances: Instances, members: list[object], depth: int) -> Iterator[object]:
        lengths = list(map(instances.length_of, members)) if instances.length_of and depth else []
        for member, length in compress(zip(members, lengths), map(_RECORD_SIZE.__lt__, lengths)):
            self._bulk[depth, length.bit_length()] += length
            if self._bulk[depth, length.bit_length()] > HUGE_SIZE:
                yield member

    def _parts_of(self, obj: Any) -> Iterator[list[object]]:
        """Its referents, a part at a time. Listing a huge collection's at once would double it."""
        if not _is_huge(obj):
            referents = iter(self.referents([obj]))
        else:
            referents = chain.from_iterable(obj.items()) if type(obj) is dict else iter(obj)
        while part := list(islice(referents, HUGE_SIZE)):
            yield part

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
        self._append(self._mark_seen(found), span)

    def _mark_seen(self, found: list[object]) -> list[object]:
        """Gives those that are new, in their order."""
        return self._seen.add_new(found)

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


def _is_huge(obj: Any) -> bool:
    return (type(obj) is list or type(obj) is dict or type(obj) is set) and len(obj) > HUGE_SIZE


def _ends_of(huge: Any) -> list[object]:
    if type(huge) is set:
        return list(islice(huge, 2 * _END))
    views = (huge.values(), huge.keys()) if type(huge) is dict else (huge,)
    return [entry for view in views for entries in (view, reversed(view)) for entry in islice(entries, _END)]


def _hidden_links(groups: Groups) -> list[object]:
    hidden: list[object] = []
    for instances, members in groups:
        if instances.hidden_links is not None:
            hidden += instances.hidden_links(members)
    return hidden
