from __future__ import annotations

import _signal
import os
import sys
from os import F_OK, access, getpid, kill, listdir, rmdir, unlink, walk
from os.path import dirname, join
from time import monotonic, sleep

from ..config import Config
from ..system.c_api import ctypes
from ..system.liveness import is_running, process_status

#: Python children notice the loss too, and get this long to complete their own recordings.
_GRACE_SECONDS = 1.0

if sys.platform == "win32":

    def _end_descendants() -> None:
        """And this process with them."""
        taskkill = join(os.environ.get("SystemRoot", "C:\\Windows"), "System32", "taskkill.exe")
        os.spawnv(os.P_WAIT, taskkill, ["taskkill", "/T", "/F", "/PID", str(getpid())])

else:

    def _children(parents: set[int]) -> set[int]:
        platform: str = sys.platform
        if platform != "darwin":
            pids = [int(name) for name in listdir("/proc") if name.isdigit()]
            return {pid for pid in pids for parent in process_status(pid)[1:2] if int(parent) in parents}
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
        while monotonic() < deadline and any(map(is_running, early)):
            sleep(0.02)
        for pid in early | _descendants():
            try:
                kill(pid, _signal.SIGKILL)
            except OSError:
                pass  # It has ended.


class LauncherWatch:
    """Notices that the launcher has died, where the program, or a guest's recording, must not outlive it."""

    def __init__(self, config: Config) -> None:
        self._pid = config.launcher_pid if config.ends_with_launcher or config.is_guest else None
        self._guests_spool = config.spool_folder if config.is_guest else None
        self._ends_program = config.ends_with_launcher
        self._folders = [config.control_folder, config.spool_folder and dirname(config.spool_folder)]

    def has_gone(self) -> bool:
        if self._guests_spool is not None and not access(self._guests_spool, F_OK):
            return True  # It lives on, but has stopped waiting for this process.
        return self._pid is not None and not is_running(self._pid)

    def clean_up(self) -> None:
        """Does what the launcher would have done: leaves no folder of its own, and no process that it started."""
        for step in (self._remove_folders, _end_descendants) if self._ends_program else (self._remove_folders,):
            try:
                step()
            except OSError:
                pass
        if self._ends_program:
            kill(getpid(), getattr(_signal, "SIGKILL", _signal.SIGTERM))

    def _remove_folders(self) -> None:
        for top in filter(None, self._folders):
            for folder, _, names in walk(top, topdown=False):
                for name in names:
                    unlink(join(folder, name))
                rmdir(folder)
