from __future__ import annotations

import os
from time import sleep

from ..recording.launcher_watch import LauncherWatch
from .debugger import Debugger
from .memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..recording.session import Session


def attach_debugger(session: Session) -> None:
    """Called on the main thread before the program's first line, which waits for the adapter's breakpoints."""
    # Children inherit the settings.
    if session.config.control_folder is None or not session.config.is_main_process():
        return
    launcher = LauncherWatch(session.config)
    debugger = Debugger(
        memory=Memory(session.subject, session.growth, session.devices, session.recorder, session.own_work.lock),
        phases=session.phases,
        counters=session.counters,
        control=session.control,
        own_work=session.own_work,
        walks_residue=session.inspector.residue,
        launcher=launcher,
        is_recording=lambda: session.recording,
    )
    session.pollers.append(debugger.poll)
    session.snapshot_listeners.append(debugger.watch.on_snapshot)

    def detach_after_fork() -> None:
        session.pollers[:] = [poller for poller in session.pollers if poller != debugger.poll]
        debugger.detach_after_fork()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=detach_after_fork)
    with session.own_work.standing_still():
        session.control.emit({"event": "ready"})
        while not debugger.is_configured:
            if launcher.has_gone():
                launcher.end_process()
            sleep(0.003)
            session.control.serve()
