"""Turns one framework's buffers into totals by stack and by device, each buffer once."""

from __future__ import annotations

from time import monotonic

from ..constants import DEVICE
from ..engines.engine import NO_STACK
from ..system.clocks import thread_time
from .framework import Buffer, DeviceUse, Framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Hashable

    #: Stack, shape, dtype, buffers and bytes.
    Row = tuple[int, tuple[int, ...], str, int, int]


class ArrayGroup:
    """Buffers of one line, shape and dtype on one device."""

    def __init__(self, framework: str, buffer: Buffer) -> None:
        self.framework = framework
        self.device = buffer.device
        self.stack = buffer.stack
        self.shape = buffer.shape
        self.dtype = buffer.dtype
        self.count = 0
        self.bytes = 0
        #: One array for each buffer, where they were asked for.
        self.arrays: list[object] = []


class Ledger:
    def __init__(self, framework: Framework) -> None:
        self.framework = framework
        #: As of the last count, the largest first.
        self.groups: list[ArrayGroup] = []
        self._bytes_on: dict[str, int] = {}
        #: Bytes and blocks by stack: as last counted, and as last reported.
        self._counted: dict[int, list[int]] = {}
        self._reported: dict[int, list[int]] = {}
        self._due = 0.0
        self._spent = 0.0
        #: The allocators' highest total at any count, and the counts that a higher one has brought forward.
        self._highest = 0
        self._early_counts = 0
        self._early_due = 0.0
        self._started = self._counted_at = monotonic()

    def is_due(self, last: bool) -> bool:
        """The end of a loop is worth a count out of turn, but a program may have thousands of them."""
        now = monotonic()
        if not self.framework.is_costly or now >= self._due:
            return True
        # Nothing else sees an accelerator's memory, and a verdict needs a dozen counts while it grows.
        if now >= self._early_due and sum(use.live for use in self.framework.allocators()) > self._highest:
            self._early_counts += 1
            return True
        age = now - self._started
        is_affordable = self._spent < self.framework.spare_seconds + age * self.framework.time_share()
        # However costly a count is, a short run must not end with the tensors of its first iteration.
        return last and (is_affordable or now - self._counted_at >= age / 2)

    def count(self, keep_arrays: bool = False) -> list[ArrayGroup]:
        started = thread_time()
        seen: set[Hashable] = set()
        groups: dict[Hashable, ArrayGroup] = {}
        totals: dict[int, list[int]] = {}
        for array, buffer in self.framework.buffers():
            if buffer.key in seen:
                continue
            seen.add(buffer.key)
            key = (buffer.stack, buffer.device, buffer.shape, buffer.dtype)
            group = groups.get(key) or groups.setdefault(key, ArrayGroup(self.framework.name, buffer))
            group.count += 1
            group.bytes += buffer.bytes
            if keep_arrays:
                group.arrays.append(array)
            if buffer.charged:
                total = totals.get(buffer.stack) or totals.setdefault(buffer.stack, [0, 0])
                total[0] += buffer.bytes
                total[1] += 1
        largest = sorted(groups.values(), key=lambda group: -group.bytes)
        self._bytes_on = dict.fromkeys(self._bytes_on, 0)
        for group in largest:
            self._bytes_on[group.device] = self._bytes_on.get(group.device, 0) + group.bytes
        # What no array accounts for, such as the tensors that an autograd graph has saved.
        allocators = self.framework.allocators()
        self._highest = max(self._highest, sum(use.live for use in allocators))
        for use in allocators:
            totals.setdefault(NO_STACK, [0, 0])[0] += max(0, use.live - self._bytes_on.get(use.name, 0))
        self._counted = totals
        if not keep_arrays:
            self.groups = largest
        self._pace(thread_time() - started)
        return largest

    def take_deltas(self) -> list[int]:
        deltas: list[int] = []
        if self._counted is not self._reported:
            for stack in self._counted.keys() | self._reported.keys():
                now, before = self._counted.get(stack, [0, 0]), self._reported.get(stack, [0, 0])
                if now != before:
                    deltas += (stack, DEVICE, now[0] - before[0], now[1] - before[1])
            self._reported = self._counted
        return deltas

    def uses(self) -> list[DeviceUse]:
        """The allocator's figures where there are any, else those of the last count."""
        uses = {name: DeviceUse(name, self.framework.name, size) for name, size in self._bytes_on.items()}
        uses.update((use.name, use) for use in self.framework.allocators())
        return list(uses.values())

    def counted_on(self, device: str) -> int:
        return self._bytes_on.get(device, 0)

    def rows(self, device: str, limit: int) -> list[Row]:
        groups = [group for group in self.groups if group.device == device][:limit]
        return [(group.stack, group.shape, group.dtype, group.count, group.bytes) for group in groups]

    def _pace(self, cost: float) -> None:
        now = self._counted_at = monotonic()
        self._spent += cost
        wait = cost / self.framework.time_share()
        if self.framework.needs_early_counts:
            wait *= min(1.0, self._spent / self.framework.spare_seconds)
        self._due = now + wait
        self._early_due = now + cost * (self._early_counts / 8) ** 2
