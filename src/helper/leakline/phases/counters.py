"""The counters in the tracer. src/tracer/counters is the other side, and explains the fields."""

from __future__ import annotations

import sys
from ctypes import (
    Structure,
    c_bool,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_void_p,
    py_object,
    pythonapi,
)

from ..engines.tracer_library import shared_library
from ..engines.tracer_support import TracerUnavailable
from .interface import Counters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Callable

    from ..source.source_files import FileRule
    from .interface import Ring

_MOST_COUNTERS = 1 << 16
_RISES_AT_ONCE = 256


class _Counter(Structure):
    _fields_ = (
        ("count", c_int64),
        ("alarm", c_int64),
        ("told", c_int64),
        ("offset", c_int32),
        ("next", c_uint16),
        ("rank", c_uint8),
        ("is_retired", c_bool),
        ("counts_all_calls", c_bool),
    )


class _Counting(Structure):
    _fields_ = (
        ("ring", c_void_p),
        ("on_line", c_void_p),
        ("lowest_rank", c_int),
        ("rings_at_each_boundary", c_bool),
    )


class _FileRule(Structure):
    _fields_ = (("text", py_object), ("place", c_int), ("role", c_int))


class NativeCounters(Counters):
    """Objects go to C by their ids: given an object, ctypes would look for attributes on it."""

    def __init__(self, rules: list[FileRule], starts_late: bool = False) -> None:
        library = shared_library()
        self._keep, self._starts_late = library.keep, starts_late
        self._function = function = library.function
        self._counter_of = function("counter_of", c_size_t, c_size_t, c_int)
        self._take_rises = function("take_rises", c_size_t, c_void_p, c_size_t)
        self._watch = function("watch", None, c_int, c_size_t, c_int, c_int)
        self._rises = (c_int64 * (2 * _RISES_AT_ONCE))()
        self.table = (_Counter * _MOST_COUNTERS).from_address(function("counters", c_size_t)())
        self.settings = _Counting.from_address(function("counting", c_size_t)())
        table = (_FileRule * len(rules))(*(_FileRule(*rule) for rule in rules))
        connect = function("counters_connect", c_bool, c_void_p, c_void_p, c_void_p, *[c_size_t] * 5)
        code = sys._getframe().f_code
        own = id(sys._getframe()), id(code), id(code.co_filename), id(code.co_name)
        is_connected = connect(library.find_symbol, pythonapi._handle, table, len(rules), *own)
        library.keep("rules", table)
        if not is_connected:
            raise TracerUnavailable("The counters cannot read this interpreter's frames.")

    def start(self, ring: Ring) -> bool:
        self._keep("ring", ring)
        self.settings.ring = id(ring)
        if sys.version_info < (3, 12):
            return bool(self._function("hook_frames", c_bool)())
        make = self._function("monitoring_callback", py_object, c_int, c_size_t)
        return self.monitoring.start([make(event, id(sys.monitoring.DISABLE)) for event in range(5)])

    def stop(self) -> None:
        self.settings.ring = self.settings.on_line = None
        if sys.version_info < (3, 12):
            self._function("unhook_frames", None)()
        else:
            self.monitoring.stop()
        self._keep("ring", None)

    def find_running_loops(self) -> None:
        if self._starts_late and sys.version_info < (3, 12):
            self._function("trace_running_loops", None)()

    def counter_of(self, code: CodeType, offset: int) -> int:
        return int(self._counter_of(id(code), offset))

    def take_rises(self) -> list[tuple[int, int]]:
        numbers: list[int] = []
        taken = _RISES_AT_ONCE
        while taken == _RISES_AT_ONCE:
            taken = self._take_rises(self._rises, _RISES_AT_ONCE)
            numbers += self._rises[: 2 * taken]
        return list(zip(numbers[0::2], numbers[1::2]))

    def watch(self, slot: int, frame: FrameType, first_line: int, last_line: int) -> None:
        self._watch(slot, id(frame), first_line, last_line)

    def count_afresh(self) -> None:
        self._function("count_afresh", None)()

    def report_lines(self, on_line: Callable[[FrameType], bool | None] | None) -> None:
        self.settings.on_line = None if on_line is None else id(on_line)
        self._function("trace_all_threads", None)()
