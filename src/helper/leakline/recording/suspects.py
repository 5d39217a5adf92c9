"""Picks the stacks that a heap inspection should explain. Whether they leak is for the analysis to say."""

from __future__ import annotations

from ..constants import DEVICE
from ..heap.subject import LARGE_STEP, Suspect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

_LARGEST_DEVICE_STACKS = 5
_BYTES, _BLOCKS = range(2)
#: The first rise is the first allocation, and the second may be the same one replaced.
_HIGHS_OF_STEADY_GROWTH = 3


class _Climb:
    """How some memory has risen. Only new highs count, so temporaries that come and go do not."""

    __slots__ = ("base", "began", "explained", "high", "highs", "rose", "rose_before", "streak")

    def __init__(self, now: float) -> None:
        self.began = self.rose = self.rose_before = now
        self.high = self.highs = 0
        #: How many of its last changes in a row were rises.
        self.streak = 0
        #: The bytes and blocks at the start of the last window in which it rose.
        self.base = (0, 0)
        #: The bytes at the last walk.
        self.explained = 0

    @property
    def is_steady(self) -> bool:
        return self.highs >= _HIGHS_OF_STEADY_GROWTH

    def reach(self, size: int, now: float) -> None:
        self.high, self.rose, self.rose_before = size, now, self.rose
        self.highs += 1


class GrowthTracker:
    def __init__(self, now: float) -> None:
        #: Bytes and blocks by `stack * 4 + kind of memory`.
        self.live: dict[int, list[int]] = {}
        self.live_bytes = self.highest_bytes = 0
        #: The keys that rose at the last snapshot, and not for the first or second time.
        self.risen: list[int] = []
        self._climbs: dict[int, _Climb] = {}
        #: Tells the stacks that are never suspects, such as a notebook kernel's own.
        self.ignores: Callable[[int], bool] | None = None
        self._is_ignored: dict[int, bool] = {}
        self._started = self._sampled = now
        self.restart_window(now)

    def restart_window(self, now: float) -> None:
        """What came before is set-up, or an earlier phase's."""
        self._origin = now
        self._whole = _Climb(now)
        self._whole.high = self._whole.explained = self.live_bytes

    def add(self, deltas: list[int], now: float) -> None:
        self._sampled = now
        if self.ignores is not None:
            new = set(deltas[0::4]).difference(self._is_ignored)
            self._is_ignored.update(zip(new, map(self.ignores, new)))
            deltas = [number for at, number in enumerate(deltas) if not self._is_ignored[deltas[at - at % 4]]]
        self.live_bytes += sum(deltas[2::4])
        self.highest_bytes = max(self.highest_bytes, self.live_bytes)
        if self.live_bytes > self._whole.high:
            self._whole.reach(self.live_bytes, now)
        live, climbs = self.live, self._climbs
        risen = self.risen = []
        fours = iter(deltas)
        for stack, memory, size, blocks in zip(fours, fours, fours, fours):
            key = stack * 4 + memory
            total = live.get(key)
            if total is None:
                total = live[key] = [0, 0]
                climbs[key] = _Climb(now)
            climb = climbs[key]
            if total[_BYTES] + size > climb.high:
                if climb.rose <= self._origin:
                    climb.base = (total[_BYTES], total[_BLOCKS])
                climb.reach(total[_BYTES] + size, now)
            total[_BYTES] += size
            climb.streak = climb.streak + 1 if size > 0 else 0
            if size > 0 and (climb.highs if climb.rose == now else climb.streak) >= _HIGHS_OF_STEADY_GROWTH:
                risen.append(key)
            total[_BLOCKS] += blocks
            if not total[_BYTES] and not total[_BLOCKS]:
                del live[key], climbs[key]

    def suspects(self) -> list[Suspect]:
        """The stacks that have risen in this window, the largest growth first."""
        found = [self._suspect(key) for key, climb in self._climbs.items() if climb.rose > self._origin]
        return sorted((each for each in found if each.bytes > 0), key=lambda each: -each.bytes)

    def suspects_to_explain(self, is_import: Callable[[int], bool]) -> list[Suspect]:
        """Those too that an earlier phase left with no walk, and those that hold a device's memory."""
        keys = [key for key in self._candidates(is_import) if self._climbs[key].rose > self._origin or self._owed(key)]
        # "What still holds my GPU memory?" deserves an answer even when that memory no longer grows.
        on_device = sorted((key for key in self.live if key % 4 == DEVICE), key=lambda key: -self.live[key][_BYTES])
        return [self._suspect(key) for key in dict.fromkeys(keys + on_device[:_LARGEST_DEVICE_STACKS])]

    def unexplained_bytes(self, is_import: Callable[[int], bool], since: float) -> int:
        """The steady growth that no walk has seen, of the stacks that have risen twice since a time."""
        steady = sum(map(self._owed, self._rising(is_import, since)))
        # A recursion makes a new stack at each level, so only the sum is steady.
        climbs = map(self._climbs.__getitem__, self._candidates(is_import))
        steps = {each.rose for each in climbs if each.rose > max(since, self._origin) and not each.explained}
        spread = self.live_bytes - self._whole.explained
        is_spread = min(len(steps), self._whole.highs) >= 2 * _HIGHS_OF_STEADY_GROWTH and spread >= LARGE_STEP
        return max(steady, spread if is_spread else 0)

    def unseen_bytes(self, is_import: Callable[[int], bool], since: float) -> int:
        """The part of that which comes from stacks that no walk has seen at all."""
        return sum(self._owed(key) for key in self._rising(is_import, since) if not self._climbs[key].explained)

    def mark_explained(self) -> None:
        self._whole.explained = max(self._whole.explained, self.live_bytes)
        for key, climb in self._climbs.items():
            climb.explained = max(climb.explained, self.live[key][_BYTES])

    def own_bytes(self) -> int:
        return 400 * len(self.live)

    def _candidates(self, is_import: Callable[[int], bool]) -> list[int]:
        return [key for key, climb in self._climbs.items() if not is_import(key // 4) or self._spans_window(climb)]

    def _rising(self, is_import: Callable[[int], bool], since: float) -> list[int]:
        rising = (key for key, climb in self._climbs.items() if climb.is_steady and climb.rose_before >= since)
        return [key for key in rising if not is_import(key // 4) or self._spans_window(self._climbs[key])]

    def _spans_window(self, climb: _Climb) -> bool:
        """An import grows steadily too, and is a leak only if it goes on through most of a phase."""
        lasted = climb.rose - max(climb.began, self._origin)
        return self._origin > self._started and lasted > (self._sampled - self._origin) / 2

    def _owed(self, key: int) -> int:
        climb = self._climbs[key]
        owed = self.live[key][_BYTES] - max(climb.explained, climb.base[_BYTES])
        return owed if owed > 0 and (climb.is_steady or owed >= LARGE_STEP) else 0

    def _suspect(self, key: int) -> Suspect:
        (size, blocks), climb = self.live[key], self._climbs[key]
        return Suspect(
            key,
            size - climb.base[_BYTES],
            blocks - climb.base[_BLOCKS],
            is_steady=climb.is_steady,
            grew=(climb.began, climb.rose),
        )
