"""Starts recording, at the start of a process or inside a running one."""

from __future__ import annotations

import sys

from .config import Config
from .interpreter_checks import with_own_checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .recording.session import Session

# Keeps the modules alive that sitecustomize hides from the program.
_hidden_modules: list[object] = []


def start_from_site(config_text: str) -> None:
    start_session(with_own_checks(Config.parse(config_text)))
    _hidden_modules.extend(sys.modules.values())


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
