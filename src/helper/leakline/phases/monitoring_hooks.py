from __future__ import annotations

from sys import _getframe, monitoring

from .loop import ESTABLISHED
from .running_frames import for_each_running_frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Callable

    from .counter import LoopCounter

_EVENTS = monitoring.events
_DISABLE = monitoring.DISABLE
# The ids that PEP 669 leaves to no particular kind of tool.
_SPARE_TOOL_IDS = (4, 3)


class MonitoringHooks:
    """Python 3.12 and later. Each place that is of no interest reports once, and is then switched off."""

    def __init__(self, counter: LoopCounter) -> None:
        self._counter = counter
        self._by_code_id = counter.catalog.by_code_id
        self._tool = next((tool for tool in _SPARE_TOOL_IDS if monitoring.get_tool(tool) is None), -1)
        self._global_events = 0
        self._wanted: Callable[[CodeType], bool] | None = None
        self._on_watched_line: Callable[[FrameType, int], None] | None = None

    def start(self) -> None:
        if self._tool < 0:
            return
        monitoring.use_tool_id(self._tool, "leakline")
        for event, callback in self._callbacks().items():
            monitoring.register_callback(self._tool, event, callback)
        self._listen(_EVENTS.PY_START)
        if self._wanted is not None:
            self._listen(_EVENTS.PY_RESUME)
        self._instrument_running_frames()

    def stop(self) -> None:
        if self._global_events:
            self._global_events = 0
            monitoring.set_events(self._tool, 0)
            for event in self._callbacks():
                monitoring.register_callback(self._tool, event, None)
            monitoring.free_tool_id(self._tool)

    def poll(self) -> None:
        """Every frame is seen as it starts, so there is nothing to look for."""

    def find_running_loops(self) -> None:
        """Likewise."""

    def watch_lines(self, wanted: Callable[[CodeType], bool] | None, on_line: Callable[[FrameType, int], None]) -> None:
        self._wanted, self._on_watched_line = wanted, on_line
        if wanted is not None and self._global_events:
            self._listen(_EVENTS.PY_RESUME)
            monitoring.restart_events()
            self._instrument_running_frames()

    def _callbacks(self) -> dict[int, Callable[..., object]]:
        return {
            _EVENTS.PY_START: self._on_start,
            _EVENTS.PY_RESUME: self._on_resume,
            _EVENTS.JUMP: self._on_jump,
            _EVENTS.LINE: self._on_line,
            _EVENTS.PY_RETURN: self._on_return,
            _EVENTS.PY_UNWIND: self._on_unwind,
        }

    def _listen(self, event: int) -> None:
        if not self._global_events & event:
            self._global_events |= event
            monitoring.set_events(self._tool, self._global_events)

    def _instrument_running_frames(self) -> None:
        for_each_running_frame(lambda frame: self._instrument(frame.f_code))

    def _instrument(self, code: CodeType) -> None:
        known = self._counter.loops_of(code)
        events = _EVENTS.JUMP | _EVENTS.LINE | _EVENTS.PY_RETURN if known is not None and known.loops else 0
        if self._wanted is not None and self._wanted(code):
            events |= _EVENTS.LINE
        if events:
            monitoring.set_local_events(self._tool, code, events)

    def _on_start(self, code: CodeType, _offset: int) -> object:
        known = self._by_code_id.get(id(code))
        if known is None or known.step is None:
            self._instrument(code)
            known = self._by_code_id.get(id(code))
            if known is None or known.step is None:
                return _DISABLE
        loop = known.step
        loop.count += 1
        if loop.count >= loop.alarm:
            self._instrument(code)
            self._counter.at_boundary(loop, _getframe(1))
        return None

    def _on_resume(self, code: CodeType, _offset: int) -> object:
        self._instrument(code)
        return _DISABLE

    def _on_jump(self, code: CodeType, origin: int, target: int) -> object:
        try:
            loop = self._by_code_id[id(code)].by_target[target]
        except KeyError:
            return _DISABLE
        if target > origin or loop.retired:
            return _DISABLE
        loop.count += 1
        if loop.count >= loop.alarm:
            self._counter.at_boundary(loop, _getframe(1))
            if loop.count >= ESTABLISHED and self._global_events:
                # This event cannot be had for one code object only, so it waits until a loop matters.
                self._listen(_EVENTS.PY_UNWIND)
        return None

    def _on_line(self, code: CodeType, line: int) -> object:
        known, result = self._by_code_id.get(id(code)), _DISABLE
        if known is not None and known.is_counted():
            self._counter.at_line(known, line)
            if not any(loop.holds(line) and loop.count for loop in known.loops):
                result = None
        if self._wanted is not None and self._on_watched_line is not None and self._wanted(code):
            self._on_watched_line(_getframe(1), line)
            return None
        return result

    def _on_return(self, code: CodeType, _offset: int, _value: object) -> object:
        known = self._by_code_id.get(id(code))
        if known is None or not known.is_counted():
            return _DISABLE
        self._counter.at_frame_end(known, by_exception=False)
        return None

    def _on_unwind(self, code: CodeType, _offset: int, _error: BaseException) -> None:
        known = self._by_code_id.get(id(code))
        if known is not None:
            self._counter.at_frame_end(known, by_exception=True)
