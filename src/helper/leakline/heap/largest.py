"""What is big now: the objects that keep the most memory alive, whether or not they grow.

Each object belongs to the path by which the walk found it, so memory that is shared counts once. The paths are those of
a sample, taken at even steps through the heap's bytes.
"""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate

from .graphs import is_tensor_type, tensor_bytes
from .objects import header_size, sizes_of
from .paths import Path
from .survey import GARBAGE, NATIVE, OWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from .paths import PathFinder
    from .survey import Survey
    from .walk import Walk

_SAMPLES, _CHUNK = 400, 20_000
#: A holder with fewer samples than this is too small to measure.
_FEWEST_SAMPLES = 4
_LONGEST_PATH = 40


class LargestHolders:
    def __init__(self, survey: Survey) -> None:
        walk = survey.walk
        sample, self._step = _sample(walk)
        routes = [
            (walk.path_to(position)[:_LONGEST_PATH], sample[address])
            for address, position in walk.positions_of(set(sample)).items()
        ]
        #: By position: the bytes of the object and of all that was found through it.
        self._held: dict[int, float] = {}
        for route, size in routes:
            for position in route:
                self._held[position] = self._held.get(position, 0) + size
        self._routes: dict[tuple[int, ...], float] = {}
        for route, size in routes:
            root = survey.roots.get(route[0])
            shared = tuple(at for at in route if self._held[at] >= _FEWEST_SAMPLES * self._step)
            if shared and root is not None and root.kind not in (NATIVE, GARBAGE, OWN):
                self._routes[shared] = self._routes.get(shared, 0) + size
        self._walk = walk

    def describe(self, finder: PathFinder) -> list[tuple[Path, int]]:
        held = {id(self._walk.objects[position]): size for position, size in self._held.items()}
        holders: dict[str, tuple[Path, float]] = {}
        for route, size in self._routes.items():
            path = _as_far_as_named(finder.describe(list(route)), held)
            holders[path.text] = path, holders.get(path.text, (path, 0))[1] + size
        return [(path, round(size)) for path, size in holders.values() if size >= _FEWEST_SAMPLES * self._step]


def _as_far_as_named(path: Path, held: dict[int, float]) -> Path:
    """A collection stands for its entries, unless one of them is most of it and has a name for what it holds."""
    steps, end = path.steps, 1
    for at, step in enumerate(steps[1:], 1):
        if step.name is not None:
            end = at + 1
        elif step.repeats > 1 or held.get(id(step.object), 0) <= held.get(id(step.owner), 0) / 2:
            break
    return Path(path.root, steps[:end])


def _sample(walk: Walk) -> tuple[dict[int, float], float]:
    """By `id`, the bytes that each stands for; and the step. An object larger than a step stands for itself."""
    step = sum(sum(sizes) for _, sizes in _sized_chunks(walk)) / _SAMPLES
    sample: dict[int, float] = {}
    ahead = step / 2
    for objects, sizes in _sized_chunks(walk) if step else ():
        if max(sizes) >= step:
            sample.update((id(obj), size) for obj, size in zip(objects, sizes) if size >= step)
            sizes = [size if size < step else 0 for size in sizes]
        ends = list(accumulate(sizes))
        while ahead <= ends[-1]:
            sample[id(objects[bisect_left(ends, ahead)])] = step
            ahead += step
        ahead -= ends[-1]
    return sample, step


def _sized_chunks(walk: Walk) -> Iterator[tuple[list[object], list[int]]]:
    storages: set[int] = set()
    for instances in walk.instances.values():
        kind = instances.kind
        for start in range(0, len(instances.objects), _CHUNK):
            objects = instances.objects[start : start + _CHUNK]
            sizes = list(map(header_size(kind).__add__, sizes_of(kind, objects)))
            if is_tensor_type(kind):
                sizes = [size + tensor_bytes(tensor, storages) for size, tensor in zip(sizes, objects)]
            yield objects, sizes
