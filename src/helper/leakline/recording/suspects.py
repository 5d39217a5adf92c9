"""Picks the stacks that a heap inspection should explain. Whether they leak is for the analysis to say."""

from __future__ import annotations

from ..engines.engine import DEVICE

_LARGEST_DEVICE_STACKS = 5
_BYTES, _BLOCKS, _RISES, _FALLS = range(4)


class Suspect:
    """A stack that has grown lately, by `bytes` and `blocks`."""

    __slots__ = ("blocks", "bytes", "live_blocks", "memory", "stack", "steady")

    def __init__(self, key: int, change: list[int], live_blocks: int) -> None:
        self.stack, self.memory = divmod(key, 4)
        self.bytes, self.blocks, rises, falls = change
        self.live_blocks = live_blocks
        #: Rising again and again, or by large steps, as a dict does when it resizes.
        self.steady = rises >= 3 * falls + 3 or (falls == 0 and self.bytes >= 1 << 16)


class GrowthTracker:
    def __init__(self, now: float) -> None:
        #: Bytes and blocks by `stack * 4 + kind of memory`.
        self.live: dict[int, list[int]] = {}
        self.live_bytes = 0
        self.restart_window(now)

    def restart_window(self, now: float) -> None:
        self._origin = self._period_start = now
        # Two periods that lengthen with the run, so that "lately" is its last third to half.
        self._previous: dict[int, list[int]] = {}
        self._earlier: dict[int, list[int]] = {}
        self._current: dict[int, list[int]] = {}
        self._samples_in_period = 0

    def add(self, deltas: list[int], now: float) -> None:
        if self._samples_in_period >= 4 and now - self._period_start >= (self._period_start - self._origin) / 2:
            _add_changes(self._earlier, self._previous)
            self._previous, self._current, self._period_start = self._current, {}, now
            self._samples_in_period = 0
        self._samples_in_period += 1
        self.live_bytes += sum(deltas[2::4])
        live, current = self.live, self._current
        fours = iter(deltas)
        for stack, memory, size, blocks in zip(fours, fours, fours, fours):
            key = stack * 4 + memory
            total = live.get(key)
            if total is None:
                live[key] = [size, blocks]
            else:
                total[_BYTES] += size
                total[_BLOCKS] += blocks
                if not total[_BYTES] and not total[_BLOCKS]:
                    del live[key]
            change = current.get(key)
            if change is None:
                current[key] = [size, blocks, size > 0, size < 0]
            else:
                change[_BYTES] += size
                change[_BLOCKS] += blocks
                change[_RISES if size >= 0 else _FALLS] += 1

    def suspects(self) -> list[Suspect]:
        """The largest growth first."""
        changes = dict(self._previous)
        _add_changes(changes, self._current)
        # A table that doubles as it fills may have been still for half of the run.
        for key, change in self._earlier.items():
            if key not in changes and change[_RISES] >= 3 and not change[_FALLS]:
                changes[key] = [change[_BYTES], change[_BLOCKS], 0, 1]
        live = self.live
        found = [
            Suspect(key, change, live[key][_BLOCKS])
            for key, change in changes.items()
            if change[_BYTES] > 0 and key in live
        ]
        found.sort(key=lambda suspect: -suspect.bytes)
        # "What still holds my GPU memory?" deserves an answer even when that memory no longer grows.
        on_device = sorted((key for key in live if key % 4 == DEVICE), key=lambda key: -live[key][_BYTES])
        for key in on_device[:_LARGEST_DEVICE_STACKS]:
            if key not in changes or changes[key][_BYTES] <= 0:
                found.append(Suspect(key, [*live[key], 1, 0], live[key][_BLOCKS]))
        return found

    def own_bytes(self) -> int:
        return 200 * (len(self.live) + len(self._earlier) + len(self._previous) + len(self._current))


def _add_changes(total: dict[int, list[int]], more: dict[int, list[int]]) -> None:
    for key, change in more.items():
        earlier = total.get(key)
        total[key] = change if earlier is None else [a + b for a, b in zip(earlier, change)]
