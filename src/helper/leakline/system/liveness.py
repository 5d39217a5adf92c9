"""Whether another process is still there."""

from __future__ import annotations

import sys
from os import kill

from .file_access import read_file

if sys.platform == "win32":
    from _winapi import SYNCHRONIZE, WAIT_OBJECT_0, CloseHandle, OpenProcess, WaitForSingleObject

    def is_running(pid: int) -> bool:
        try:
            handle = OpenProcess(SYNCHRONIZE, False, pid)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return WaitForSingleObject(handle, 0) != WAIT_OBJECT_0
        finally:
            CloseHandle(handle)

else:

    def is_running(pid: int) -> bool:
        try:
            kill(pid, 0)
        except OSError as error:
            if isinstance(error, ProcessLookupError):
                return False
        # A killed process stays listed until its own parent collects it.
        return process_status(pid)[:1] != [b"Z"]


def process_status(pid: int) -> list[bytes]:
    """On Linux: the state, the parent's pid, and more."""
    return (read_file(f"/proc/{pid}/stat") or b"").rpartition(b")")[2].split()
