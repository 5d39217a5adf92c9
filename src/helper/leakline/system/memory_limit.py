"""How much memory the process may take before it is killed."""

from __future__ import annotations

import os
import sys

from .c_api import ctypes
from .file_access import read_file
from .resident import kilobyte_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator, Literal

    from ..recording.records import ProcessMemoryLimit

    #: Its size, how much of it is used, and whose it is.
    Limit = tuple[int, int, Literal["cgroup", "machine"]]

# Where each cgroup version is mounted, its files for limit and use, and how its statistics' names begin.
_CGROUP_V2 = ("sys/fs/cgroup", "memory.max", "memory.current", b"")
_CGROUP_V1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", b"total_")
#: The kernel drops cached file pages before it kills, even those in recent use.
_RECLAIMABLE = (b"inactive_file", b"active_file")


def memory_limit(root: str = "/") -> ProcessMemoryLimit | None:
    """The limit with the least room left, as the `memoryLimit` field of a process record."""
    limits = [*_cgroup_limits(root), *_machine_limit(root)]
    if not limits:
        return None
    size, used, source = min(limits, key=lambda limit: limit[0] - limit[1])
    return {"bytes": size, "usedBytes": used, "source": source}


def memory_left() -> int | None:
    limit = memory_limit()
    return None if limit is None else int(limit["bytes"] - limit["usedBytes"])


def _cgroup_limits(root: str) -> Iterator[Limit]:
    for entry in os.fsdecode(read_file(root + "proc/self/cgroup") or b"").splitlines():
        _, controllers, group = entry.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, usage_file, scope = _CGROUP_V1 if controllers else _CGROUP_V2
        # A limit may be set on any ancestor, and a container sees its own group at the top.
        parts = group.rstrip("/").split("/")
        for depth in range(len(parts), 0, -1):
            folder = root + mount + "/".join(parts[:depth]) + "/"
            limit = (read_file(folder + limit_file) or b"").strip()
            # No limit reads "max" in version 2, and nearly 2**63 in version 1.
            if limit.isdigit() and int(limit) < 1 << 60:
                words = (read_file(folder + "memory.stat") or b"").split()
                statistics = dict(zip(words[::2], words[1::2]))
                cache = sum(int(statistics.get(scope + name, 0)) for name in _RECLAIMABLE)
                yield int(limit), max(0, int(read_file(folder + usage_file) or 0) - cache), "cgroup"


def _machine_limit(root: str) -> Iterator[Limit]:
    meminfo = read_file(root + "proc/meminfo") or b""
    total = kilobyte_field(meminfo, b"MemTotal")
    platform: str = sys.platform
    if total:
        yield total, total - (kilobyte_field(meminfo, b"MemAvailable") or total), "machine"
    elif platform == "darwin" and ctypes is not None:
        yield from _darwin_limit(ctypes.PyDLL(None))
    elif platform == "win32" and ctypes is not None:
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its length, then total and available memory
        if getattr(ctypes, "WinDLL")("kernel32").GlobalMemoryStatusEx(status):  # noqa: B009
            yield status[1], status[1] - status[2], "machine"


def _darwin_limit(system: Any) -> Iterator[Limit]:
    """Counted as Activity Monitor counts "Memory Used": programs' own pages, wired ones and the compressor's."""
    host_vm_info64, pages = 4, (ctypes.c_uint32 * 38)()  # struct vm_statistics64 of <mach/vm_statistics.h>
    if system.host_statistics64(system.mach_host_self(), host_vm_info64, pages, (ctypes.c_uint32 * 1)(len(pages))) == 0:
        wired, purgeable, compressor, internal = pages[3], pages[22], pages[32], pages[35]
        page_size = os.sysconf("SC_PAGE_SIZE")
        yield (
            os.sysconf("SC_PHYS_PAGES") * page_size,
            (internal - purgeable + wired + compressor) * page_size,
            "machine",
        )
