"""Finds who owns blocks that the walk did not meet: a list's items, a dict's table, a C library's memory.

Such a buffer is charged to the line that grew it, while its owner was made elsewhere. The owner is the object that
has a pointer to the block among its own fields. The same goes for an object that a native type hides from `gc`.
"""

from __future__ import annotations

import sys
from itertools import chain, compress

from ..reading.objects import (
    DEQUE,
    base_named,
    basic_size,
    length_of,
    module_name,
    mro_of,
    namespace_of,
    size_of,
    sizes_of,
)
from ..reading.raw_memory import READABLE, WORD, words_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from ..budget import Budget
    from ..subject import Subject
    from ..walking.walk import Instances, Walk
    from .matching import Match

    #: Objects of one type, and how many each stands for.
    Sample = tuple[list[object], float]

_GROWABLE_BUILTINS = (list, dict, set, bytearray)
#: The `id` of each type of method that only native code defines.
_NATIVE_MEMBERS = frozenset(map(id, (type(list.append), type(list.__len__))))
_MOST_FIELDS = 128
#: Of each type, so many of the largest are looked at, and so many of the rest.
_SAMPLE = 1000

#: A deque is a chain of blocks, each with a link at either end and 64 items between.
_DEQUE_LAYOUT_IS_KNOWN = sys.version_info < (3, 16) and not hasattr(sys, "getobjects")
_ITEMS_A_BLOCK, _MOST_BLOCKS = 64, 20_000


def find_owners(subject: Subject, walk: Walk, matches: dict[int, Match], budget: Budget) -> None:
    """Adds owners to the matches that their own objects do not explain."""
    missing = {stack: match.bytes_unexplained for stack, match in matches.items()}
    missing = {stack: size for stack, size in missing.items() if size > matches[stack].live_bytes / 10}
    if not missing:
        return
    block_sizes = {stack: size / matches[stack].blocks_unexplained for stack, size in missing.items()}
    for objects, scale in _candidates(walk, any(matches[stack].is_python for stack in missing)):
        if not READABLE or budget.is_spent():
            for stack in missing:
                matches[stack].searched = False
            return
        kind = type(objects[0])
        is_deque = _DEQUE_LAYOUT_IS_KNOWN and base_named(kind, [DEQUE]) is not None
        count = min(basic_size(kind) // WORD - 2, _MOST_FIELDS)
        fields_of = [_blocks_of_deque(obj) if is_deque else words_at(id(obj) + 2 * WORD, count) for obj in objects]
        blocks = subject.engine.blocks_among(set(chain.from_iterable(fields_of)), missing)
        buffers = {address: stack for address, stack in blocks.items() if not walk.has_object_at(address)}
        for obj, fields in zip(objects, fields_of) if buffers else ():
            stacks = list(map(buffers.get, fields))
            for stack in missing.keys() & stacks:
                match = matches[stack]
                # The last of a series of short-lived objects points to its own buffer, not to those that leaked.
                if not match.is_python and subject.engine.stack_of(obj) == stack:
                    continue
                if is_deque:
                    size: float = size_of(obj) * stacks.count(stack) / len(fields)
                elif _is_growable_builtin(kind):
                    size = size_of(obj)
                else:
                    size = max(size_of(obj), block_sizes[stack])
                size = min(missing[stack], size * scale)
                match.add_owner(id(obj), size)
                missing[stack] -= size
                if missing[stack] < match.live_bytes / 10:
                    del missing[stack]
        if not missing:
            return


def _blocks_of_deque(deque: object) -> list[int]:
    first, last = words_at(id(deque) + 3 * WORD, 2)
    blocks = [first]
    for _ in range(min((length_of(deque) or 0) // _ITEMS_A_BLOCK + 1, _MOST_BLOCKS)):
        if blocks[-1] == last:
            break
        blocks += words_at(blocks[-1] + (_ITEMS_A_BLOCK + 1) * WORD, 1)
    return blocks


def _candidates(walk: Walk, with_builtins: bool) -> Iterator[Sample]:
    """The likeliest first: instances of rare types, and of each type the largest."""
    rest: list[Sample] = []
    for instances in sorted(walk.instances.values(), key=lambda instances: len(instances.objects)):
        is_builtin = _is_growable_builtin(instances.kind)
        if instances.objects and (with_builtins if is_builtin else has_native_fields(instances.kind)):
            objects = _largest_first(instances)
            yield objects[:_SAMPLE], 1
            step = len(objects) // _SAMPLE
            if len(objects) > _SAMPLE:
                rest.append((objects[_SAMPLE::step], step))
    yield from rest


def _is_growable_builtin(kind: type) -> bool:
    """These know the size of their buffer."""
    return any(type.__subclasscheck__(builtin, kind) for builtin in _GROWABLE_BUILTINS)


def _largest_first(instances: Instances) -> list[object]:
    sizes = sizes_of(instances.kind, instances.objects)
    # Sorting all of a million objects would take more memory than the walk did.
    least = sorted(sizes)[-_SAMPLE - 1] if len(sizes) > _SAMPLE else -1
    large = sorted(compress(range(len(sizes)), map(least.__lt__, sizes)), key=sizes.__getitem__, reverse=True)
    return [*map(instances.objects.__getitem__, large), *compress(instances.objects, map(least.__ge__, sizes))]


def has_native_fields(kind: type) -> bool:
    if basic_size(kind) <= 2 * WORD or type.__subclasscheck__(type, kind):
        return False
    return any(
        module_name(base) not in ("builtins", "weakref")
        and not _NATIVE_MEMBERS.isdisjoint(map(id, map(type, namespace_of(base).values())))
        for base in mro_of(kind)
    )
