"""Finds the objects that the growing call stacks allocated."""

from __future__ import annotations

from collections import Counter
from itertools import compress

from ...constants import DEVICE, NATIVE, PYTHON
from ..reading.objects import basic_size, header_size, is_a, module_name, name_of_type, size_of
from ..reading.raw_memory import READABLE, WORD, words_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from ..budget import Budget
    from ..subject import Subject, Suspect
    from ..walking.walk import Walk

#: A prime, so that a sample does not fall into step with the passes or with a table's rows.
_MOST_SAMPLES, _MOST_SAMPLES_IN_ALL = 251, 12_000
#: Without the tracer every object must be asked for its stack. Each pass takes an even share of the heap.
_PASSES, _CHUNK = 16, 2048
#: Had this many of a stack's blocks been among the objects asked, some would have turned up.
_CONVINCING = 40

#: An object may be several blocks, and a stack with fewer made a buffer and not the entries.
_FEW_BLOCKS = 4

#: A walk that was cut short and met this many of a stack's objects has a fair sample of them.
FAIR_SAMPLE = 8

_HEADER_SIZES = (0, 2 * WORD, 4 * WORD)


class Match:
    """What was found of the live memory of one stack."""

    def __init__(self, stack: int, live: list[Sequence[int]]) -> None:
        """`live` has the bytes and blocks of each kind of memory."""
        self.stack = stack
        self.live_bytes = sum(size for size, _ in live)
        self.live_blocks = sum(blocks for _, blocks in live)
        self.python_bytes, self.python_blocks = live[PYTHON]
        #: Whether any of it is Python's own, as opposed to `malloc` or device memory alone.
        self.is_python = self.python_bytes > 0
        #: Objects that the stack allocated, or whose buffer it did: the `id`, and the bytes that it stands for.
        self.objects: dict[int, float] = {}
        #: Those of them that are older than their buffer.
        self.owners: set[int] = set()
        #: Objects that nothing refers to, which only the tracer can list: the `id`, and the bytes.
        self.unreferenced: dict[int, float] = {}
        #: The bytes of dead objects that wait on a free list.
        self.spare = 0.0
        #: By name: count, bytes.
        self.types: dict[str, list[float]] = {}
        self.blocks_found = self.unreferenced_blocks = 0.0
        #: Whether the rest was looked for everywhere.
        self.searched = True

    @property
    def bytes_found(self) -> float:
        return sum(self.objects.values()) + sum(self.unreferenced.values()) + self.spare

    @property
    def bytes_unexplained(self) -> float:
        return self.live_bytes - sum(self.objects.values()) - self.spare

    @property
    def blocks_unexplained(self) -> float:
        return max(1.0, self.live_blocks - self.blocks_found + self.unreferenced_blocks)

    def add_owner(self, owner: int, size: float) -> None:
        """What it points to may have been taken for unreferenced objects."""
        if owner not in self.objects:
            self.owners.add(owner)
        self.objects[owner] = self.objects.get(owner, 0) + size
        unreferenced = sum(self.unreferenced.values())
        if self.bytes_found > self.live_bytes and unreferenced:
            left = max(0.0, 1 - size / unreferenced)
            self.unreferenced = {key: part * left for key, part in self.unreferenced.items() if left > 0.01}

    def count(self, name: str, scale: float, size: int) -> float:
        totals = self.types.setdefault(name, [0.0, 0.0])
        totals[0] += scale
        totals[1] += scale * size
        self.blocks_found += scale
        return scale * size


class SuspectsMet:
    """Tells a walk that it has met objects of every stack that keeps making them, and so knows their holders."""

    def __init__(self, subject: Subject, suspects: list[Suspect]) -> None:
        self._stacks_of = subject.engine.stacks_of
        growing = [each for each in suspects if each.is_steady and each.blocks >= _FEW_BLOCKS]
        #: By stack, how many more. What only native code has can never be met.
        self._wanted = {each.stack: min(each.blocks // _FEW_BLOCKS, _CONVINCING) for each in growing}
        self._asked = 0

    def __call__(self, walk: Walk) -> bool:
        met: Counter[int | None] = Counter()
        for start in range(self._asked, len(walk.objects), _CHUNK):
            met.update(self._stacks_of(walk.objects[start : start + _CHUNK]))
        self._asked, had_any = len(walk.objects), bool(self._wanted)
        self._wanted = {stack: count - met[stack] for stack, count in self._wanted.items() if count > met[stack]}
        return had_any and not self._wanted


class Matcher:
    def __init__(self, subject: Subject, walk: Walk, keys: list[int]) -> None:
        """Keys are those of `GrowthTracker.live`. A stack's other kinds of memory do not grow, and are left out."""
        self._subject = subject
        self._walk = walk
        self._names: dict[int, str] = {}
        self._live = {key: subject.live.get(key, (0, 0)) for key in keys}
        self.matches = {stack: self._new_match(stack) for stack in dict.fromkeys(key // 4 for key in keys)}

    def _new_match(self, stack: int) -> Match:
        return Match(stack, [self._live.get(stack * 4 + kind, (0, 0)) for kind in (PYTHON, NATIVE, DEVICE)])

    def find_objects(self, budget: Budget) -> None:
        stacks = [stack for stack, match in self.matches.items() if match.is_python]
        if stacks:
            limit = max(4, min(_MOST_SAMPLES, _MOST_SAMPLES_IN_ALL // len(stacks)))
            blocks = self._subject.engine.blocks(stacks, limit) if READABLE else []
            self._identify_blocks(blocks, limit)
            if not blocks:
                self._ask_objects(stacks, budget)
            elif self._walk.cut_short is not None:
                # The sample may lie wholly in the part of the heap that the walk did not get to.
                large = (stack for stack in stacks if self.matches[stack].python_blocks > limit)
                missed = {
                    stack: self.matches[stack].types
                    for stack in large
                    if len(self.matches[stack].objects) < FAIR_SAMPLE
                }
                self.matches.update((stack, self._new_match(stack)) for stack in missed)
                self._ask_objects(list(missed), budget)
                for stack, types_in_sample in missed.items():
                    self.matches[stack].types = types_in_sample
        self._find_arrays()

    def _identify_blocks(self, blocks: list[tuple[int, int, int]], limit: int) -> None:
        sampled = dict.fromkeys(self.matches, 0)
        for _, _, stack in blocks:
            sampled[stack] += 1
        object_at = self._walk.object_at
        for address, size, stack in blocks:
            match = self.matches[stack]
            scale = max(1.0, match.python_blocks / limit) if sampled[stack] >= limit else 1.0
            for header in _HEADER_SIZES:
                if header + 2 * WORD > size:
                    break
                start = address + header
                obj = object_at(start)
                if obj is not None and header_size(type(obj)) == header:
                    match.objects[start] = match.count(self._name(type(obj)), scale, max(size, size_of(obj)))
                    break
                references, type_address = words_at(start, 2)
                kind: Any = object_at(type_address)
                if is_a(kind, type) and header_size(kind) == header and header + basic_size(kind) <= size + 4 * WORD:
                    # From 3.14 a dead object's count is the link to the next one, or else zero.
                    if 0 < references & 0xFFFFFFFF and not (kind is tuple and references >> 32 and references % 8 == 0):
                        match.unreferenced[start] = match.count(self._name(kind), scale, size)
                        match.unreferenced_blocks += scale
                    else:
                        match.spare += scale * size
                    break

    def _ask_objects(self, wanted: list[int], budget: Budget) -> None:
        if not wanted:
            return
        objects = self._walk.objects
        found: dict[int | None, list[object]] = {stack: [] for stack in wanted}
        asked = 0
        starts = [(first, start) for first in range(_PASSES) for start in range(0, len(objects), _PASSES * _CHUNK)]
        for first, start in starts:
            if (asked and budget.is_spent()) or (
                start == 0 and first > 0 and min(map(len, found.values())) >= _CONVINCING
            ):
                break
            chunk = objects[start + first : start + _PASSES * _CHUNK : _PASSES]
            stacks = self._subject.engine.stacks_of(chunk)
            for stack, obj in compress(zip(stacks, chunk), map(found.__contains__, stacks)):
                found[stack].append(obj)
            asked += len(chunk)
        share = asked / len(objects)
        for stack in wanted:
            match = self.matches[stack]
            match.searched = share == 1 or share * match.live_blocks >= _CONVINCING
            sample = found[stack][:: len(found[stack]) // _MOST_SAMPLES + 1]
            for obj in sample:
                scale = min(len(found[stack]) / share, max(match.live_blocks, 1)) / len(sample)
                match.objects[id(obj)] = match.count(self._name(type(obj)), scale, size_of(obj))

    def _find_arrays(self) -> None:
        """JAX arrays and PyTorch tensors, whose buffers only the device monitor can trace."""
        stack_of = self._subject.device_stack_of
        found: dict[int, list[object]] = {}
        claimed: set[object] = set()
        for instances in self._walk.instances.values():
            if module_name(instances.kind).startswith(("jax", "torch")):
                for obj in instances.objects[:: len(instances.objects) // _MOST_SAMPLES_IN_ALL + 1]:
                    stack = stack_of(obj)
                    # Printing a JAX array leaves further handles to its buffer, which only native code refers to.
                    if stack in self.matches and self._subject.claim_buffers(obj, claimed) != 0:
                        found.setdefault(stack, []).append(obj)
        for stack, arrays in found.items():
            match = self.matches[stack]
            native, device = (self._live.get(stack * 4 + kind, (0, 0)) for kind in (NATIVE, DEVICE))
            # A tensor on the CPU is several `malloc` blocks.
            each = (native[0] + device[0]) / max(len(arrays), device[1] + native[1] / 8)
            is_counted = bool(match.objects)
            for obj in arrays:
                match.objects[id(obj)] = match.objects.get(id(obj), 0) + each
                totals = match.types.setdefault(self._name(type(obj)), [0.0, 0.0])
                totals[0] += 0 if is_counted else 1
                totals[1] += each

    def _name(self, kind: type) -> str:
        if id(kind) not in self._names:
            self._names[id(kind)] = name_of_type(kind)
        return self._names[id(kind)]
