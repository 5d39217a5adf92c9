"""Chooses the growing stacks whose native calls are sampled, and records the calls whose blocks stay alive."""

from __future__ import annotations

from ..constants import DEVICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, ContextManager

    from ..recording.recorder import Recorder
    from ..recording.records import NativeStacks as RecordedStack
    from ..recording.suspects import GrowthTracker
    from .native_sampler import NativeSampler

IN_INTERPRETER = NO_LIBRARY = 0
_SHARE_OF_TIME = 0.01
_MOST_SAVED_SECONDS = 0.003
#: A watch rests once its stack has not risen for this many snapshots, or for twice its longest wait so far.
_LEAST_PATIENCE = 4
_MOST_PATHS, _LEAST_SHARE = 12, 0.02
#: A stack is recorded again when this much of its memory has moved to other calls.
_NOTABLE_SHIFT = 0.1

_NO_UNWINDER = (
    "There are no native stacks, because the system's unwinder, libgcc_s.so.1, could not be loaded. "
    "Install libgcc and run again to see the C functions that allocate."
)


class _Watch:
    __slots__ = ("bytes", "bytes_when_thinned", "key", "patience", "rose", "shares")

    def __init__(self, key: int, size: int, snapshot: int) -> None:
        self.key, self.rose, self.patience = key, snapshot, _LEAST_PATIENCE
        self.bytes = self.bytes_when_thinned = size
        #: By path, as last recorded.
        self.shares = {IN_INTERPRETER: 1.0}


class NativeStacks:
    def __init__(
        self, sampler: NativeSampler, growth: GrowthTracker, recorder: Recorder, now: Callable[[], float]
    ) -> None:
        self._growth, self._recorder, self._now = growth, recorder, now
        self._sampler = sampler
        self._watches: list[_Watch] = []
        self._libraries: dict[int, tuple[str, int, bool]] = {}
        self._snapshots = 0
        self._granted_at = now()
        #: A bit for each watch whose stack is still rising.
        self._wanted = 0
        self._can_unwind: bool | None = None

    def poll(self, snapshot_lock: ContextManager[object]) -> None:
        """On the helper's thread, with no lock held."""
        if not self._wanted:
            return
        if self._can_unwind is None:
            self._can_unwind = self._sampler.load_unwinder()
            if self._can_unwind is False:
                self._recorder.note(_NO_UNWINDER)
        with snapshot_lock:
            self._grant()

    def after_snapshot(self) -> None:
        self._snapshots += 1
        if self._can_unwind is False or not (self._watches or self._growth.risen):
            return
        self._record(self._sampler.review())
        self._follow_growth()
        was_wanted = self._wanted
        self._wanted = sum(1 << index for index, watch in enumerate(self._watches) if self._is_rising(watch))
        if self._wanted != was_wanted:
            self._grant()

    def _grant(self) -> None:
        if self._can_unwind:
            now = self._now()
            seconds = min(_MOST_SAVED_SECONDS, (now - self._granted_at) * _SHARE_OF_TIME)
            self._granted_at = now
            self._sampler.grant(self._wanted, int(seconds * 1e9))

    def _is_rising(self, watch: _Watch) -> bool:
        return self._snapshots - watch.rose <= watch.patience

    def _follow_growth(self) -> None:
        live, watches = self._growth.live, self._watches
        risen = live.keys() & self._growth.risen
        for index, watch in enumerate(watches):
            if watch.key not in risen:
                continue
            risen.remove(watch.key)
            watch.patience = max(watch.patience, 2 * (self._snapshots - watch.rose))
            watch.rose, watch.bytes = self._snapshots, live[watch.key][0]
            if watch.bytes >= 2 * watch.bytes_when_thinned:
                watch.bytes_when_thinned = watch.bytes
                self._sampler.thin(index)
        # The stacks of a device's arrays are numbered in Python, and an import grows only once.
        largest = sorted((key for key in risen if key >= 0 and key % 4 != DEVICE), key=live.__getitem__, reverse=True)
        newcomers = [key for key in largest[: self._sampler.capacity] if not self._recorder.is_import(key // 4)]
        if newcomers and self._admit([_Watch(key, live[key][0], self._snapshots) for key in newcomers]):
            self._sampler.assign([watch.key for watch in watches])

    def _admit(self, newcomers: list[_Watch]) -> bool:
        """The largest first. Each takes a free place, or that of a stack at rest or of under half its size."""
        watches = self._watches
        room = self._sampler.capacity - len(watches)
        weights = [watch.bytes if self._is_rising(watch) else 0 for watch in watches]
        watches += newcomers[:room]
        lightest = sorted(range(len(weights)), key=weights.__getitem__)
        swaps = [(index, new) for index, new in zip(lightest, newcomers[room:]) if new.bytes > 2 * weights[index]]
        for index, new in swaps:
            watches[index] = new
        return bool(room or swaps)

    def _record(self, changed: int) -> None:
        stacks: list[RecordedStack] = []
        libraries: dict[int, int] = {}
        for index, watch in enumerate(self._watches if changed else ()):
            if not changed >> index & 1:
                continue
            survivors = self._sampler.survivors(index)
            total = sum(survivors.values())
            shares = {path: size / total for path, size in survivors.items()} if total else {IN_INTERPRETER: 1.0}
            if sum(max(0.0, share - watch.shares.get(path, 0.0)) for path, share in shares.items()) < _NOTABLE_SHIFT:
                continue
            watch.shares = shares
            paths = (path for path, share in shares.items() if path != IN_INTERPRETER and share >= _LEAST_SHARE)
            stacks.append(
                {
                    "stack": watch.key // 4,
                    "memory": watch.key % 4,
                    "paths": [
                        {"share": round(shares[path], 3), "calls": self._calls_of(path, libraries)}
                        for path in sorted(paths, key=shares.__getitem__, reverse=True)[:_MOST_PATHS]
                    ],
                }
            )
        if stacks:
            for number in libraries.keys() - self._libraries.keys():
                self._libraries[number] = self._sampler.library(number)
            described = [self._libraries[number] for number in libraries]
            self._recorder.write("native", {"libraries": described, "stacks": stacks})

    def _calls_of(self, path: int, libraries: dict[int, int]) -> list[int]:
        """`libraries` gains the record's index for each of the tracer's numbers."""
        pairs: list[int] = []
        for library, offset in self._sampler.calls(path):
            pairs += (-1 if library == NO_LIBRARY else libraries.setdefault(library, len(libraries)), offset)
        return pairs
