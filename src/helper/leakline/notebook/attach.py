"""Joins a notebook's kernel to the recording of its process."""

from __future__ import annotations

import atexit
import sys

from .kernel import Kernel, is_kernels_own, running_shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..phases.phase import Moment, Phase
    from ..recording.session import Session

#: For a kernel that is recorded from its start. helper/notebook_client.py calls it, once there is a shell.
_ENTRY = "leakline_follow_shell"


def attach_notebook(session: Session, settings: dict[str, Any]) -> None:
    """After the session's start."""
    _ignore_kernels_own(session)
    shell = running_shell()
    if shell is not None:
        follow_shell(session, settings, shell)
    else:
        setattr(sys, _ENTRY, lambda shell: follow_shell(session, settings, shell))


def follow_shell(session: Session, settings: dict[str, Any], shell: Any) -> Kernel:
    _ignore_kernels_own(session)
    kernel = Kernel(shell, settings, session.files, _Recording(session))

    def at_exit() -> None:
        if not session.config.is_guest:
            kernel.settle()
        session.finish()

    kernel.follow()
    # Registered after IPython's own, which empties the notebook's namespace, and so run before it.
    atexit.register(at_exit)
    session.stop_listeners += kernel.leave, lambda: atexit.unregister(at_exit)
    return kernel


def _ignore_kernels_own(session: Session) -> None:
    session.growth.ignores = lambda stack: is_kernels_own(session.files, session.recorder.frames_of(stack))


class _Recording:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.work, self.fail = session.work, session.ending.record
        self._waiting: Callable[[], None] | None = None

    @property
    def write(self) -> Any:
        return self._session.recorder.write

    def sample(self, moment: Moment, is_closing: bool) -> float:
        return self._session.sample(moment, is_closing)

    def count(self, phase: Phase) -> None:
        self._session.phases.ledger.add(phase, 1)

    def take_highest_rise(self) -> int | None:
        return self._session.engine.take_highest_rise()

    def walk(self) -> None:
        self._session.inspector.between_cells()

    def when_due(self, is_due: Callable[[], bool], step: Callable[[], None]) -> None:
        """The helper's thread wakes far more often while it has a poller, so this one stays no longer than it must."""
        session = self._session

        def poll() -> None:
            if is_due():
                session.pollers.remove(poll)
                self._waiting = None
                session.work(step)

        if self._waiting is None:
            self._waiting = poll
            session.pollers.append(poll)
