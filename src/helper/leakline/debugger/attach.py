from __future__ import annotations

import os
from os.path import join
from time import sleep

from ..recording.launcher_watch import LauncherWatch
from ..system.file_access import read_file
from .debugger import Debugger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..recording.session import Session


def attach_debugger(session: Session) -> None:
    """Called on the main thread before the program's first line, which waits for the adapter's breakpoints."""
    folder = session.config.control_folder
    if folder is None or not _claim(join(folder, "debuggee")):
        return
    debugger = Debugger(session)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=debugger.detach_after_fork)
    launcher = LauncherWatch(session.config)
    with session.standing_still():
        session.control.emit({"event": "ready"})
        while not debugger.is_configured:
            if launcher.has_gone():
                launcher.end_process()
            sleep(0.003)
            session.control.serve()


def _claim(path: str) -> bool:
    """Children inherit the settings, so the first Python to start takes the debugger. It keeps it across `exec`."""
    pid = str(os.getpid()).encode()
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError:
        return read_file(path) == pid
    os.write(descriptor, pid)
    os.close(descriptor)
    return True
