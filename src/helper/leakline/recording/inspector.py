from __future__ import annotations

from . import inspection_occasions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..phases.loop import Loop
    from .session import Session


class Inspector:
    """Joins the session's loops to the inspector of phases."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.pacing = inspector = inspection_occasions.Inspector(
            growth=session.growth,
            subject=session.subject,
            now=session.now,
            is_worker=session.is_worker,
            record=self._record,
            note=session.recorder.note,
        )
        session.inspection_residue = inspector.residue
        self.on_demand, self.at_exit = inspector.on_demand, inspector.at_exit

    def at_end_of(self, loop: Loop) -> None:
        self.pacing.at_end_of_entry(loop.kind, loop.count, self._session.now() - loop.entered_at)

    def on_timer(self) -> None:
        self.pacing.on_timer(self._session.loops.is_in_loop())

    def _record(self, fields: dict[str, Any]) -> None:
        self._session.recorder.define(self._session.stacks.take_unreported())
        self._session.recorder.write("inspection", fields)
