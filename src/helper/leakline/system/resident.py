"""The process's memory as the operating system and the C allocator count it."""

from __future__ import annotations

import sys
from os import getpid
from time import monotonic

from .c_api import ctypes
from .clocks import thread_time
from .file_access import read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


def kilobyte_field(text: bytes, name: bytes) -> int | None:
    """The bytes of a line such as `VmRSS:  120 kB` in a file under /proc."""
    start = text.find(name + b":")
    return None if start < 0 else 1024 * int(text[start + len(name) + 1 : text.index(b"kB", start)])


def _find_mallinfo() -> Any:
    for name, field in (("mallinfo2", "c_size_t"), ("mallinfo", "c_uint")) if ctypes is not None else ():
        result = type("Info", (ctypes.Structure,), {"_fields_": [("fields", getattr(ctypes, field) * 10)]})
        try:
            return ctypes.PYFUNCTYPE(result)((name, ctypes.PyDLL(None)))
        except (AttributeError, OSError):
            continue
    return None


# Only at the start: from Python 3.14, defining a structure imports ctypes, which by then we have hidden.
_mallinfo = _find_mallinfo() if sys.platform == "linux" else None


class _LinuxMemory:
    def __init__(self) -> None:
        self._allocator_due = 0.0

    def __call__(self) -> dict[str, Any] | None:
        status = read_file("/proc/self/status") or b""
        total = kilobyte_field(status, b"VmRSS")
        if total is None:
            return None
        figures = {
            "total": total,
            "anonymous": kilobyte_field(status, b"RssAnon"),
            "file": kilobyte_field(status, b"RssFile"),
        }
        if _mallinfo is not None and monotonic() >= self._allocator_due:
            started = thread_time()
            fields = _mallinfo().fields
            # The old mallinfo's fields wrap around at 4 GiB.
            if ctypes.sizeof(fields) == 80 or total < 2 << 30:
                mapped, in_use, kept = fields[4], fields[7], fields[8]
                figures.update(allocatorInUse=mapped + in_use, allocatorKept=kept)
            # mallinfo visits every free chunk, which is slow in a fragmented heap.
            cost = thread_time() - started
            self._allocator_due = monotonic() + 100 * cost if cost > 0.002 else 0.0
        return figures


def _darwin_reader() -> Callable[[], dict[str, Any] | None]:
    proc_pid_rusage = ctypes.PyDLL(None).proc_pid_rusage
    info = (ctypes.c_uint64 * 12)()  # struct rusage_info_v0, with ri_resident_size and then ri_phys_footprint
    return lambda: None if proc_pid_rusage(getpid(), 0, info) else {"total": info[8], "anonymous": info[9]}


def _windows_reader() -> Callable[[], dict[str, Any] | None]:
    get_memory_info = getattr(ctypes, "WinDLL")("kernel32").K32GetProcessMemoryInfo  # noqa: B009
    counters = (ctypes.c_size_t * 12)()  # PROCESS_MEMORY_COUNTERS: two DWORDs, the peak, then WorkingSetSize
    working_set = 8 // ctypes.sizeof(ctypes.c_size_t) + 1
    this_process, size = ctypes.c_void_p(-1), ctypes.sizeof(counters)

    def read() -> dict[str, Any] | None:
        if not get_memory_info(this_process, counters, size):
            return None
        # PagefileUsage is the private memory, which leaves out mapped files.
        return {"total": counters[working_set], "anonymous": counters[working_set + 5] or None}

    return read


def resident_reader() -> Callable[[], dict[str, Any] | None]:
    """A function that gives the `resident` field of a sample, or None where the platform does not say."""
    platform: str = sys.platform
    if platform == "linux":
        return _LinuxMemory()
    if ctypes is not None and platform in ("darwin", "win32"):
        return _darwin_reader() if platform == "darwin" else _windows_reader()
    return lambda: None


class Residue:
    """The most that one piece of our work has added to resident memory, which allocators then keep."""

    def __init__(self) -> None:
        self.bytes = 0
        self._read = resident_reader()
        self._before = 0

    def _total(self) -> int:
        return int((self._read() or {}).get("total", 0))

    def __enter__(self) -> None:
        self._before = self._total()

    def __exit__(self, *_: object) -> None:
        self.bytes = max(self.bytes, self._total() - self._before)
