"""What is big now: the objects that keep the most memory alive, whether or not they grow.

Each object belongs to the path by which the walk found it, so memory that is shared counts once. The paths are those of
a sample, taken at even steps through the heap's bytes.
"""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate

from ...constants import PYTHON
from ..paths import Path
from ..reading.objects import header_size, module_name, sizes_of
from ..survey import GARBAGE, NATIVE, OWN
from .graphs import is_tensor_type, tensor_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from ..paths import PathFinder
    from ..subject import Subject
    from ..survey import Survey
    from ..walking.walk import Walk

#: So many of the small objects, and as many of the large ones, which would otherwise crowd them out.
_SAMPLES, _LARGE_OBJECT = 200, 4096
_CHUNK = 20_000
#: A holder of less is too small to measure.
_SMALLEST_SHARE = 0.01
_FEWEST_TO_SCALE = 4
_LONGEST_PATH = 40


class LargestHolders:
    def __init__(self, subject: Subject, survey: Survey) -> None:
        walk = survey.walk
        sample = _sample(subject, walk)
        sizes = {position: sample[address] for address, position in walk.positions_of(set(sample)).items()}
        if walk.cut_short is not None:
            _scale_to_stacks(subject, walk, sizes)
        self._least = _SMALLEST_SHARE * sum(sizes.values())
        routes = [(walk.path_to(position)[:_LONGEST_PATH], size) for position, size in sizes.items()]
        #: By position: the bytes of the object and of all that was found through it.
        self._held: dict[int, float] = {}
        for route, size in routes:
            for position in route:
                self._held[position] = self._held.get(position, 0) + size
        self._routes: dict[tuple[int, ...], float] = {}
        for route, size in routes:
            root = survey.roots.get(route[0])
            shared = tuple(at for at in route if self._held[at] >= self._least)
            if shared and root is not None and root.kind not in (NATIVE, GARBAGE, OWN):
                self._routes[shared] = self._routes.get(shared, 0) + size
        self._walk = walk

    def describe(self, finder: PathFinder) -> list[tuple[Path, int]]:
        held = {id(self._walk.objects[position]): size for position, size in self._held.items()}
        holders: dict[str, tuple[Path, float]] = {}
        for route, size in self._routes.items():
            path = _as_far_as_named(finder.describe(list(route)), held)
            holders[path.text] = path, holders.get(path.text, (path, 0))[1] + size
        return [(path, round(size)) for path, size in holders.values() if size >= self._least]


def _as_far_as_named(path: Path, held: dict[int, float]) -> Path:
    """A collection stands for its entries, unless one of them is most of it and has a name for what it holds."""
    steps, end = path.steps, 1
    for at, step in enumerate(steps[1:], 1):
        if step.name is not None:
            end = at + 1
        elif step.repeats > 1 or held.get(id(step.object), 0) <= held.get(id(step.owner), 0) / 2:
            break
    return Path(path.root, steps[:end])


def _sample(subject: Subject, walk: Walk) -> dict[int, float]:
    """By `id`, the bytes that each stands for."""
    totals = [0, 0]
    for _, sizes in _sized_chunks(subject, walk):
        large = sum(filter(_LARGE_OBJECT.__le__, sizes))
        totals = [totals[0] + sum(sizes) - large, totals[1] + large]
    small, big = (_EvenSteps(max(1, total / _SAMPLES)) for total in totals)
    for objects, sizes in _sized_chunks(subject, walk):
        if max(sizes) >= _LARGE_OBJECT:
            big.add(objects, [size if size >= _LARGE_OBJECT else 0 for size in sizes])
            sizes = [size if size < _LARGE_OBJECT else 0 for size in sizes]
        small.add(objects, sizes)
    return {**small.sample, **big.sample}


class _EvenSteps:
    """Picks an object at each step through the bytes. One that is larger than a step stands for itself."""

    def __init__(self, step: float) -> None:
        self._step, self._ahead = step, step / 2
        self.sample: dict[int, float] = {}

    def add(self, objects: list[object], sizes: list[int]) -> None:
        if max(sizes) >= self._step:
            self.sample.update((id(obj), size) for obj, size in zip(objects, sizes) if size >= self._step)
            sizes = [size if size < self._step else 0 for size in sizes]
        ends = list(accumulate(sizes))
        while self._ahead <= ends[-1]:
            self.sample[id(objects[bisect_left(ends, self._ahead)])] = self._step
            self._ahead += self._step
        self._ahead -= ends[-1]


def _scale_to_stacks(subject: Subject, walk: Walk, sizes: dict[int, float]) -> None:
    """The engine knows how much each stack has live, and the part that a walk did not get to is like the rest."""
    by_stack: dict[int | None, list[int]] = {}
    for position in sizes:
        by_stack.setdefault(subject.engine.stack_of(walk.objects[position]), []).append(position)
    for stack, positions in by_stack.items():
        if stack and len(positions) >= _FEWEST_TO_SCALE and not subject.is_import(stack):
            scale = subject.live.get(stack * 4 + PYTHON, [0])[0] / sum(map(sizes.__getitem__, positions))
            sizes.update((position, sizes[position] * max(1, scale)) for position in positions)


def _sized_chunks(subject: Subject, walk: Walk) -> Iterator[tuple[list[object], list[int]]]:
    storages: set[int] = set()
    claimed: set[object] = set()
    for instances in walk.instances.values():
        kind = instances.kind
        for start in range(0, len(instances.objects), _CHUNK):
            objects = instances.objects[start : start + _CHUNK]
            sizes = list(map(header_size(kind).__add__, sizes_of(kind, objects)))
            if is_tensor_type(kind):
                sizes = [size + tensor_bytes(tensor, storages) for size, tensor in zip(sizes, objects)]
            elif module_name(kind).startswith("jax"):
                sizes = [size + (subject.claim_buffers(each, claimed) or 0) for size, each in zip(sizes, objects)]
            yield objects, sizes
