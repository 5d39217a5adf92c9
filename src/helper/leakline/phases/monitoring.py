"""Python 3.12 and later: has `sys.monitoring` call the counters. A place of no interest reports only once."""

from __future__ import annotations

from _weakref import ref
from sys import monitoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

_EVENTS = monitoring.events
#: In the order of MonitoredEvent, in the tracer.
_HANDLED = (_EVENTS.PY_START, _EVENTS.JUMP, _EVENTS.LINE, _EVENTS.PY_RETURN, _EVENTS.PY_UNWIND)
#: The first is set aside for optimizers, of which there are hardly any. Tools with no id of their own take the others.
_SPARE_TOOL_IDS = (5, 4, 3)
_NAME = "leakline"


class Monitoring:
    def __init__(self) -> None:
        self._tool = _SPARE_TOOL_IDS[0]
        self._has_run = False
        #: By id, the code that has local events.
        self._watched: dict[int, ref[CodeType]] = {}

    def start(self, callbacks: list[Any]) -> bool:
        free = [tool for tool in _SPARE_TOOL_IDS if monitoring.get_tool(tool) is None]
        if not free:
            return False
        self._tool = free[0]
        monitoring.use_tool_id(self._tool, _NAME)
        for event, callback in zip(_HANDLED, callbacks):
            monitoring.register_callback(self._tool, event, callback)
        monitoring.set_events(self._tool, _EVENTS.PY_START | _EVENTS.JUMP | _EVENTS.PY_UNWIND)
        if self._has_run:
            monitoring.restart_events()
        self._has_run = True
        return True

    def stop(self) -> None:
        if self._is_ours():
            monitoring.set_events(self._tool, 0)
            while self._watched:
                code = self._watched.popitem()[1]()
                if code is not None:
                    monitoring.set_local_events(self._tool, code, 0)
            for event in _HANDLED:
                monitoring.register_callback(self._tool, event, None)
            monitoring.free_tool_id(self._tool)

    def report_ends(self, code: CodeType) -> None:
        """For a new watch. Switching the events off first brings back the places that were switched off."""
        if self._is_ours():
            self._watched[id(code)] = ref(code)
            monitoring.set_local_events(self._tool, code, 0)
            monitoring.set_local_events(self._tool, code, _EVENTS.LINE | _EVENTS.PY_RETURN)

    def _is_ours(self) -> bool:
        return monitoring.get_tool(self._tool) == _NAME
