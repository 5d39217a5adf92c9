from __future__ import annotations

import _signal
import os
import sys
from os import getpid, kill, listdir, rmdir, unlink
from os.path import join
from time import monotonic, sleep

from ..config import Config
from ..system.c_api import ctypes
from ..system.file_access import read_file

#: Python children notice the loss too, and get this long to complete their own recordings.
_GRACE_SECONDS = 1.0

if sys.platform == "win32":
    from _winapi import SYNCHRONIZE, WAIT_OBJECT_0, CloseHandle, OpenProcess, WaitForSingleObject

    def _is_running(pid: int) -> bool:
        try:
            handle = OpenProcess(SYNCHRONIZE, False, pid)
        except OSError:
            return False
        try:
            return WaitForSingleObject(handle, 0) != WAIT_OBJECT_0
        finally:
            CloseHandle(handle)

    def _end_descendants() -> None:
        """And this process with them."""
        taskkill = join(os.environ.get("SystemRoot", "C:\\Windows"), "System32", "taskkill.exe")
        os.spawnv(os.P_WAIT, taskkill, ["taskkill", "/T", "/F", "/PID", str(getpid())])

else:

    def _is_running(pid: int) -> bool:
        try:
            kill(pid, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
        # A killed launcher stays listed until its own parent collects it.
        return _status(pid)[:1] != [b"Z"]

    def _status(pid: int) -> list[bytes]:
        """On Linux: the state, the parent's pid, and more."""
        return (read_file(f"/proc/{pid}/stat") or b"").rpartition(b")")[2].split()

    def _children(parents: set[int]) -> set[int]:
        platform: str = sys.platform
        if platform != "darwin":
            pids = [int(name) for name in listdir("/proc") if name.isdigit()]
            return {pid for pid in pids for parent in _status(pid)[1:2] if int(parent) in parents}
        found: set[int] = set()
        for parent in parents if ctypes is not None else ():
            table = (ctypes.c_int * 4096)()
            ctypes.CDLL(None).proc_listchildpids(parent, table, ctypes.sizeof(table))
            found.update(pid for pid in table if pid > 0)
        return found

    def _descendants() -> set[int]:
        found: set[int] = set()
        generation = {getpid()}
        while generation:
            generation = _children(generation) - found
            found |= generation
        return found

    def _end_descendants() -> None:
        # Listed first as well, because a child that ends meanwhile leaves its own children to init.
        early, deadline = _descendants(), monotonic() + _GRACE_SECONDS
        while monotonic() < deadline and any(map(_is_running, early)):
            sleep(0.02)
        for pid in early | _descendants():
            try:
                kill(pid, _signal.SIGKILL)
            except OSError:
                pass  # It has ended.


class LauncherWatch:
    """Notices that the editor or debug adapter has died, where the program must not outlive it."""

    def __init__(self, config: Config) -> None:
        self._pid = config.launcher_pid if config.ends_with_launcher else None
        self._control_folder = config.control_folder

    def has_gone(self) -> bool:
        return self._pid is not None and not _is_running(self._pid)

    def end_process(self) -> None:
        """Does what the launcher would have done: leaves no process, and no control folder."""
        for clean_up in (self._remove_control_folder, _end_descendants):
            try:
                clean_up()
            except OSError:
                pass
        kill(getpid(), getattr(_signal, "SIGKILL", _signal.SIGTERM))

    def _remove_control_folder(self) -> None:
        folder = self._control_folder
        if folder is not None:
            for name in listdir(folder):
                unlink(join(folder, name))
            rmdir(folder)
