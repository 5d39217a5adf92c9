"""Some roots only stand in for the real holder: a thread's own frames, and objects that a native object owns."""

from __future__ import annotations

from types import MethodType

from ..reading.objects import basic_size, module_globals
from ..reading.raw_memory import WORD, words_at
from ..survey import NATIVE
from .buffers import has_native_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from ...engines.engine import Engine
    from ..budget import Budget
    from ..survey import Survey

_FEWEST_THREADS, _BLOCKS_A_THREAD = 8, 10
_MOST_INSTANCES, _MOST_FIELDS = 2000, 128
_PAGE = 4096


class Proxies:
    def __init__(self, survey: Survey, engine: Engine, is_new: Callable[[object], bool], budget: Budget) -> None:
        self._survey, self._engine, self._is_new, self._budget = survey, engine, is_new, budget
        active = module_globals("threading").get("_active")
        started = {key: thread for key, thread in active.items() if is_new(thread)} if type(active) is dict else {}
        #: By identifier, where threads are what piles up.
        self._threads = started if len(started) >= _FEWEST_THREADS else {}
        self._thread_positions = survey.walk.positions_of(set(map(id, self._threads.values())))
        self._owners: dict[int, int] | None = None

    def real_holder(self, position: int, blocks: int) -> int | None:
        """The position of the object that a root lives and dies with. `blocks` is how many there are like its own."""
        root, obj = self._survey.roots.get(position), self._survey.walk.objects[position]
        if root is None:
            return None
        if root.kind != NATIVE:
            # Far more than a few for each thread, and it is the thread's own variable that grows.
            if root.thread not in self._threads or blocks > _BLOCKS_A_THREAD * len(self._threads):
                return None
            return self._thread_positions.get(id(self._threads[root.thread]))
        if type(obj) is MethodType and id(obj.__self__) in self._thread_positions:
            return self._thread_positions[id(obj.__self__)]
        if not self._is_new(obj):
            return None
        if self._owners is None:
            self._owners = self._find_owners()
        return self._owners.get(id(obj))

    def _find_owners(self) -> dict[int, int]:
        """By `id`, for native roots that an object with a Python holder points to, itself or through a C++ vector."""
        walk, survey = self._survey.walk, self._survey
        natives = [walk.objects[at] for at, root in survey.roots.items() if root.kind == NATIVE]
        rootless, kinds = set(map(id, natives)), set(map(id, map(type, natives)))
        owners: dict[int, int] = {}
        # Types like those that are held come first: an array's shards are arrays.
        for key, instances in sorted(walk.instances.items(), key=lambda item: item[0] not in kinds):
            if self._budget.is_spent():
                break
            if has_native_fields(instances.kind) and (key in kinds or any(map(self._is_new, instances.objects[-3:]))):
                for obj in instances.objects[:: len(instances.objects) // _MOST_INSTANCES + 1]:
                    if id(obj) not in rootless:
                        owners.update(dict.fromkeys(rootless.intersection(self._pointers(obj)), id(obj)))
        positions = walk.positions_of(set(owners.values()))
        return {held: positions[owner] for held, owner in owners.items() if positions[owner] < survey.native_from}

    def _pointers(self, obj: object) -> Iterator[int]:
        fields = words_at(id(obj) + 2 * WORD, min(basic_size(type(obj)) // WORD - 2, _MOST_FIELDS))
        yield from fields
        for begin, end in zip(fields, fields[1:]):
            if 0 < end - begin <= _PAGE and self._engine.stack_at(begin) is not None:
                # Only the page that the block starts in is sure to be there.
                yield from words_at(begin, min(end - begin, _PAGE - begin % _PAGE) // WORD)
