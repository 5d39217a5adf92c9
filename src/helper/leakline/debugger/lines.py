"""Tells the debugger of the lines that the program reaches, on every thread."""

from __future__ import annotations

import sys
from _weakref import ref
from sys import _current_frames, _getframe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Callable

    from ..phases.interface import Counters


#: It leaves the id for debuggers to pdb, which the program may start.
_TOOL_ID = 3
_TOOL_NAME = "leakline debugger"


class LineEvents:
    def __init__(
        self, counters: Counters, wants: Callable[[CodeType], bool], on_line: Callable[[FrameType, int], None]
    ) -> None:
        self._counters, self._wants, self._on_line = counters, wants, on_line
        self._is_on = False
        #: By id, the code that has local events.
        self._monitored: dict[int, ref[CodeType]] = {}
        #: The counters hold no reference to it.
        self._traced_line = self._on_traced_line

    def report(self, is_on: bool) -> None:
        """Call it again whenever the code that is wanted changes."""
        self._is_on = is_on
        if sys.version_info < (3, 12):
            self._counters.report_lines(self._traced_line if is_on else None)
        elif is_on:
            self._monitor()

    def close(self) -> None:
        if sys.version_info >= (3, 12) and sys.monitoring.get_tool(_TOOL_ID) == _TOOL_NAME:
            monitoring, events = sys.monitoring, sys.monitoring.events
            monitoring.set_events(_TOOL_ID, 0)
            while self._monitored:
                code = self._monitored.popitem()[1]()
                if code is not None:
                    monitoring.set_local_events(_TOOL_ID, code, 0)
            for event in (events.PY_START, events.PY_RESUME, events.LINE):
                monitoring.register_callback(_TOOL_ID, event, None)
            monitoring.free_tool_id(_TOOL_ID)

    def _on_traced_line(self, frame: FrameType) -> bool | None:
        if not self._wants(frame.f_code):
            return None
        self._on_line(frame, frame.f_lineno)
        return True

    if sys.version_info >= (3, 12):

        def _monitor(self) -> None:
            monitoring, events, tool = sys.monitoring, sys.monitoring.events, _TOOL_ID
            if monitoring.get_tool(tool) is None:
                monitoring.use_tool_id(tool, _TOOL_NAME)
                monitoring.register_callback(tool, events.PY_START, self._on_start)
                monitoring.register_callback(tool, events.PY_RESUME, self._on_start)
                monitoring.register_callback(tool, events.LINE, self._on_monitored_line)
                monitoring.set_events(tool, events.PY_START | events.PY_RESUME)
            monitoring.restart_events()
            frame: FrameType | None
            for frame in _current_frames().values():
                while frame is not None:
                    self._on_start(frame.f_code, 0)
                    frame = frame.f_back

        def _on_start(self, code: CodeType, _offset: int) -> object:
            if self._is_on and self._wants(code):
                self._monitored[id(code)] = ref(code)
                sys.monitoring.set_local_events(_TOOL_ID, code, sys.monitoring.events.LINE)
            return sys.monitoring.DISABLE

        def _on_monitored_line(self, code: CodeType, line: int) -> object:
            if not (self._is_on and self._wants(code)):
                return sys.monitoring.DISABLE
            self._on_line(_getframe(1), line)
            return None
