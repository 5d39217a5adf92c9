"""A process tree as Linux's /proc shows it. See proc(5)."""

from __future__ import annotations

import os
import sys
from typing import Any, NamedTuple

AVAILABLE = sys.platform == "linux" and os.path.exists("/proc/self/status")


class Stat(NamedTuple):
    name: str
    parent: int
    birth: str
    running: float


class ProcessTree:
    """A process and its descendants. A member stays one when its parent dies."""

    def __init__(self, root: int) -> None:
        first = _read_stat(root) if AVAILABLE else None
        self._members = {root: first} if first else {}
        self._followed: set[int] = set()
        self._strangers: set[int] = set()
        #: Nanoseconds on the run queue, by process and thread. Ended threads keep theirs.
        self._waits: dict[int, dict[str, int]] = {}

    def read(self, main_pids: set[int], shared_pages: bool) -> list[dict[str, Any]]:
        """The fields of a `usage` record for each main Python and what it started; not for a command's other tools."""
        self._adopt()
        self._followed = (self._followed | main_pids) & self._members.keys()
        readings = []
        for pid, first in list(self._members.items()):
            stat, status = _read_stat(pid), _read_text(f"/proc/{pid}/status")
            resident = _bytes_in(status, "VmRSS")
            if stat is None or stat.birth != first.birth:
                del self._members[pid]
                self._waits.pop(pid, None)
            elif resident is not None and (pid in self._followed or first.parent in self._followed):
                self._followed.add(pid)
                reading = {"pid": pid, "parentPid": first.parent, "name": stat.name, "resident": resident}
                reading.update(peak=_bytes_in(status, "VmHWM"), running=stat.running, waiting=self._waiting(pid))
                # A lone process shares nothing worth the cost.
                readings.append({**reading, **(_shared_pages(pid) if shared_pages and len(self._members) > 1 else {})})
        return readings

    def _adopt(self) -> None:
        """A node may have thousands of other processes; each is read once."""
        pids = {int(name) for name in _list_folder("/proc") if name.isdecimal()}
        unknown = {pid: stat for pid in pids - self._strangers - self._members.keys() if (stat := _read_stat(pid))}
        while children := [pid for pid, stat in unknown.items() if stat.parent in self._members]:
            self._members.update((pid, unknown.pop(pid)) for pid in children)
        self._strangers = pids - self._members.keys()

    def _waiting(self, pid: int) -> float | None:
        waits = self._waits.setdefault(pid, {})
        threads = _list_folder(f"/proc/{pid}/task")
        for ended in waits.keys() - {"", *threads}:
            waits[""] = waits.get("", 0) + waits.pop(ended)
        for thread in threads:
            fields = _read_text(f"/proc/{pid}/task/{thread}/schedstat").split()
            if len(fields) > 1:
                waits[thread] = int(fields[1])
        return round(sum(waits.values()) / 1e9, 3) if waits else None


def _read_stat(pid: int) -> Stat | None:
    # The name is in brackets, and may hold brackets and spaces itself.
    head, _, rest = _read_text(f"/proc/{pid}/stat").rpartition(")")
    fields = rest.split()
    if len(fields) < 20:
        return None
    running = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return Stat(head.partition("(")[2], int(fields[1]), fields[19], running)


def _shared_pages(pid: int) -> dict[str, int]:
    rollup = _read_text(f"/proc/{pid}/smaps_rollup")
    proportional = _bytes_in(rollup, "Pss")
    unique = (_bytes_in(rollup, "Private_Clean") or 0) + (_bytes_in(rollup, "Private_Dirty") or 0)
    return {"proportional": proportional, "unique": unique} if proportional else {}


def _bytes_in(text: str, name: str) -> int | None:
    value = text.partition(f"\n{name}:")[2].split(None, 1)
    return int(value[0]) * 1024 if value else None


def _read_text(path: str) -> str:
    """Any of these files can vanish between two reads."""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _list_folder(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []
