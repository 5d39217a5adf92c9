from __future__ import annotations

from time import sleep

from ..recording.launcher_watch import LauncherWatch
from .debugger import Debugger
from .memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..recording.session import Session


def attach_debugger(session: Session) -> None:
    """The program's first line waits for the adapter's breakpoints. A program that is running already does not."""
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

    session.fork_listeners.append(detach_after_fork)
    if session.config.is_guest:
        session.stop_listeners.append(debugger.leave)
    with session.own_work.standing_still():
        session.control.emit({"event": "ready"})
        while not debugger.is_configured and not session.config.is_guest:
            if launcher.has_gone():
                launcher.clean_up()
            sleep(0.003)
            session.control.serve()
