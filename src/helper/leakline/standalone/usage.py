"""Writes `usage` records, at a pace that slows as the run goes on."""

from __future__ import annotations

import socket
from time import monotonic, thread_time, time
from typing import Any, Callable

from . import proc

#: Readings are kept this share of the run's age apart, so ten times the length adds about a hundred of them.
AGE_SHARE = 1 / 50
LONGEST_GAP_SECONDS = 600
#: Looking takes at most this share of a core.
LOOK_SHARE = 0.02
NEW_PEAK_FACTOR = 1.05


class UsageWatcher:
    def __init__(
        self, root: int, write: Callable[[list[dict[str, Any]]], None], main_pids: Callable[[], set[int]]
    ) -> None:
        self._write = write
        self._main_pids = main_pids
        self._tree = proc.ProcessTree(root)
        self._host = socket.gethostname()
        self._started = self._look_due = self._write_due = self._shared_pages_due = monotonic()
        self._peak = 0
        self._pids: set[int] = set()
        self._unwritten: list[dict[str, Any]] = []

    def poll(self) -> None:
        """May be called as often as is convenient."""
        now, began = monotonic(), thread_time()
        if now < self._look_due or not proc.AVAILABLE:
            return
        gap = min((now - self._started) * AGE_SHARE, LONGEST_GAP_SECONDS)
        is_due = now >= self._write_due
        shared_pages = is_due and now >= self._shared_pages_due
        stamp = {"type": "usage", "t": time(), "host": self._host}
        records = [{**stamp, **reading} for reading in self._tree.read(self._main_pids(), shared_pages)]
        pids, total = {record["pid"] for record in records}, sum(record["resident"] for record in records)

        ended = [record for record in self._unwritten if record["pid"] not in pids]
        if is_due or pids != self._pids or total > self._peak * NEW_PEAK_FACTOR:
            self._write(ended + records)
            # A fork or an exit changes every sharer's part, so the next look reads the shared pages.
            self._write_due = now + gap if pids == self._pids else now
            self._peak, records = max(self._peak, total), []
        self._pids, self._unwritten = pids, records

        # The first look also reads every other process of the machine, so its cost says little.
        rest = (thread_time() - began) / LOOK_SHARE if now - self._started > 1 else 0
        if shared_pages:
            self._shared_pages_due, rest = now + rest, 0
        self._look_due = now + max(0.1, min(gap, 1), min(rest, 10))

    def flush(self) -> None:
        self._write(self._unwritten)
        self._unwritten = []
