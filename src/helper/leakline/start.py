"""Starts recording, at the start of a process or inside a running one."""

from __future__ import annotations

import os
import sys

from .config import VARIABLE, Config
from .interpreter_checks import with_own_checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .recording.session import Session

# Keeps the modules alive that sitecustomize hides from the program.
_hidden_modules: list[object] = []
_GUEST_MARK = "_leakline_recording"


def start_from_site(config_text: str) -> None:
    start_session(with_own_checks(Config.parse(config_text)))
    _hidden_modules.extend(sys.modules.values())


class AlreadyRecorded(RuntimeError):
    pass


def start_guest(config: Config) -> Session:
    """In a program that is running already. Another may start once this one has finished."""
    # On `sys`, where every copy of Leakline sees it.
    marks, mark = vars(sys), object()
    if VARIABLE in os.environ or marks.setdefault(_GUEST_MARK, mark) is not mark:
        raise AlreadyRecorded("Leakline already records this process.")
    try:
        session = start_session(config)
    except BaseException:
        del marks[_GUEST_MARK]
        raise
    session.stop_listeners.append(lambda: delattr(sys, _GUEST_MARK))
    return session


def start_invited(config_text: str) -> str | None:
    """For boot/enter.py. Gives why not, as a clause about the process."""
    from .engines.tracer_support import TracerUnavailable
    from .system.debuggers_page import unmap_page

    try:
        session = start_guest(Config.parse(config_text))
    except AlreadyRecorded:
        return "Leakline is recording it already; stop that recording first"
    except TracerUnavailable as error:
        reason = str(error).rstrip(".")
        return f"the tracer cannot run in it ({reason}); choose the tracemalloc engine, which cannot be stopped again"
    session.control.handlers["unmap"] = unmap_page
    # A process of another account makes its mailbox then, which the launcher must find at once.
    session.control.serve()
    return None


def start_session(config: Config) -> Session:
    from .recording.lifecycle import follow_lifecycle
    from .recording.session import Session

    session = Session(config)
    follow_lifecycle(session)
    if config.debugger is not None:
        from .debugger.attach import attach_debugger

        attach_debugger(session)
    session.start()
    if config.notebook is not None and config.is_main_process():
        from .notebook.attach import attach_notebook

        attach_notebook(session, config.notebook)
    return session
