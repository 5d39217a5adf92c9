from __future__ import annotations

from .file_access import read_file


def seconds_queued() -> float:
    """How long the main thread has been ready to run while others had the cores. 0 where the system does not say."""
    fields = (read_file("/proc/self/schedstat") or b"").split()
    return int(fields[1]) / 1e9 if len(fields) > 1 else 0.0
