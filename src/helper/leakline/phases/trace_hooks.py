from __future__ import annotations

import sys
from _thread import get_ident
from _weakref import ref
from functools import partial
from opcode import opmap
from types import ModuleType

from ..heap.frames import drop_copied_variables
from .bytecode import IMPORTS
from .counted_iterator import place_of_iterator, wrap_iterator
from .import_end import call_at_end, start_of_import
from .loop import ESTABLISHED, CodeLoops, Loop
from .running_frames import for_each_running_frame
from .trace_switch import TraceSwitch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable, Iterator

    from .counter import LoopCounter

# Enough calls to get through `asyncio.run` or an import to the user's next frame.
_CALLS_PER_SEARCH = 600
_CALLS_TO_FIRST_TEST, _CALLS_PER_TEST = 20_000_000, 20_000
_MAX_TRACED_FRAMES_WITHOUT_LOOP = 8
#: A loop that is no longer counted may be a brief one, and starting a rest costs as much as some dozens of its lines.
_UNCOUNTED_TURNS_PER_REST = 256
_IS_GENERATOR = 0x20
_CAN_SUSPEND = _IS_GENERATOR | 0x80 | 0x200  # CO_COROUTINE, CO_ASYNC_GENERATOR
_RETURN_VALUE = opmap["RETURN_VALUE"]
_WRITES_LOCALS_BACK = sys.version_info < (3, 11)


class _RefreshLocals(partial):  # type: ignore[type-arg]
    """Reads `frame.f_locals` when it is dropped, which is after the trace function's last bytecode.

    CPython copies a frame's variables before a trace function runs and writes them back afterwards. That
    would undo what another thread assigned to a closure variable meanwhile (bpo-30744).
    """

    __del__ = partial.__call__


class TraceHooks:
    """Python 3.8 to 3.11. Only the user's outer frames get a trace function."""

    def __init__(self, counter: LoopCounter) -> None:
        self._counter = counter
        self._switch = TraceSwitch(self._on_call)
        self._calls_left = sys.maxsize  # Until the program's first frame.
        self._test_calls_left = 0  # A search that a fixture's frame or an import does not end.
        self._sees_every_call = counter.catalog.step_is_function()
        self._running = self._threads_hooked = self._main_has_begun = False
        self._wanted: Callable[[CodeType], bool] | None = None
        self._on_watched_line: Callable[[FrameType, int], None] | None = None
        #: The threads with no tracing for now: in a library's import, or in a loop counted through its iterator.
        self._resting: set[int] = set()
        #: The trace functions that generators and coroutines have now.
        self._of_suspendable: set[object] = set()

    def start(self) -> None:
        self._running = True
        self._switch.see_new_frames()

    def stop(self) -> None:
        self._running = False
        self._switch.switch_off()

    def poll(self) -> None:
        """Reaches new threads, once the program has imported `threading`."""
        threading = sys.modules.get("threading")
        if not self._threads_hooked and type(threading) is ModuleType and "_shutdown" in threading.__dict__:
            self._threads_hooked = True
            if threading.__dict__.get("_trace_hook") is None:
                threading.__dict__["_trace_hook"] = self._on_thread_start

    def find_running_loops(self) -> None:
        """For a loop that the search missed, because a library called it from far down."""
        for_each_running_frame(self._attach, except_in_threads=self._resting)

    def watch_lines(self, wanted: Callable[[CodeType], bool] | None, on_line: Callable[[FrameType, int], None]) -> None:
        self._wanted, self._on_watched_line = wanted, on_line
        self._sees_every_call = wanted is not None or self._counter.catalog.step_is_function()
        if wanted is not None:
            self.poll()
            # Only a thread itself can start to see its new frames, so every running frame must report to us.
            for_each_running_frame(partial(self._attach, always=True))

    def _is_watched(self, code: CodeType) -> bool:
        wanted = self._wanted
        return wanted is not None and wanted(code)

    def _attach(self, frame: FrameType, always: bool = False) -> None:
        if frame.f_trace is None:
            known = self._counter.loops_of(frame.f_code)
            if always or (known is not None and known.is_counted()):
                frame.f_trace = self._trace_function(frame, known or CodeLoops())

    def _on_thread_start(self, frame: FrameType, event: str, arg: Any) -> Any:
        sys.settrace(None)
        if not self._running:
            return None
        self._search()
        return self._on_call(frame, event, arg)

    def _search(self, calls: int = _CALLS_PER_SEARCH) -> None:
        self._calls_left = calls
        self._switch.see_new_frames()

    def _end_search(self) -> None:
        if not self._sees_every_call and self._test_calls_left <= 0:
            self._switch.ignore_new_frames()

    def _on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        code = frame.f_code
        _guard = (
            _WRITES_LOCALS_BACK and code.co_freevars + code.co_cellvars and _RefreshLocals(getattr, frame, "f_locals")
        )
        if not self._running or frame.f_trace is not None:
            return None
        known = self._counter.loops_of(code)
        self._test_calls_left -= 1
        if known is None:
            self._calls_left -= 1
            if self._calls_left <= 0 or (code.co_name == "<module>" and self._calls_left <= _CALLS_PER_SEARCH):
                self._end_search()
                if code.co_name == "<module>" and not self._counter.has_step and self._may_rest():
                    self._rest_during_import(frame)
            elif self._calls_left == sys.maxsize - 50 * _CALLS_PER_SEARCH:
                # The program is a library's module, as with `-m pytest`.
                self._calls_left, self._main_has_begun = 0, True
                self._test_calls_left = _CALLS_TO_FIRST_TEST if "_pytest" in sys.modules else 0
            return self._trace_function(frame, CodeLoops()) if self._is_watched(code) else None
        self._end_search()
        self._main_has_begun |= frame.f_globals.get("__name__") == "__main__"
        if known.step is not None and frame.f_lineno == code.co_firstlineno:
            known.step.count += 1
            self._counter.at_boundary(known.step, frame)
        known.traced_frames += 1
        if known.is_counted() or known.traced_frames <= _MAX_TRACED_FRAMES_WITHOUT_LOOP or self._is_watched(code):
            return self._trace_function(frame, known)
        return None

    def _at_unsettled_line(self, known: CodeLoops, line: int, settled: set[int]) -> None:
        """Ends the loops that the line lies outside of, and looks out for the user's functions that it may call."""
        self._counter.at_line(known, line)
        self.poll()
        names = known.names_by_line.get(line, ())
        if any(loop.kind == "tests" for loop in known.loops):
            self._test_calls_left = _CALLS_PER_TEST
            self._search()
        elif any(loop.holds(line) and (loop.count >= ESTABLISHED or loop.retired) for loop in known.loops):
            settled.add(line)
            self._end_search()
        elif IMPORTS in names or not self._counter.catalog.defined_names.isdisjoint(names):
            self._search()
        else:
            self._end_search()

    def _may_rest(self) -> bool:
        # Code that takes turns with a loop does not run within it. And before 3.10 a frame that has a trace function
        # learns its line only from tracing, so a resumed generator would show a stale one in tracebacks.
        takes_turns = bool(self._of_suspendable) or "greenlet" in sys.modules
        return not takes_turns and not self._counter.is_debugged and self._switch.can_rest()

    def _rest_during_import(self, module_frame: FrameType) -> None:
        """Tracing slows a library's import, where the user's main loop hardly ever runs."""
        start, thread = start_of_import(module_frame), get_ident()

        def on_end() -> None:
            self._resting.discard(thread)
            if self._running:
                self._search()

        if start is not None and call_at_end(start, on_end):
            self._resting.add(thread)
            self._switch.switch_off()

    def _rest_during(self, loop: Loop, frame: FrameType) -> None:
        place = place_of_iterator(frame)
        if place is None:
            return
        counter, thread, frame_id, trace_function = self._counter, get_ident(), id(frame), frame.f_trace
        is_counted_already = True

        def before_item(iterator: Iterator[object]) -> Iterator[object]:
            nonlocal is_counted_already
            if is_counted_already:
                is_counted_already = False
                if _WRITES_LOCALS_BACK:
                    drop_copied_variables(sys._getframe(1))
            elif not loop.retired:
                loop.count += 1
                if loop.count >= loop.alarm and self._running:
                    counter.at_boundary(loop, sys._getframe(1))
            return iterator

        def on_end(dropping: FrameType | None) -> None:
            self._resting.discard(thread)
            if self._running and dropping is not None and id(dropping) == frame_id and sys.gettrace() is None:
                dropping.f_trace = trace_function
                self._switch.resume()

        wrap_iterator(place, before_item, on_end)
        self._resting.add(thread)
        frame.f_trace = None
        self._switch.switch_off()

    def _trace_function(self, first_frame: FrameType, known: CodeLoops) -> Any:
        code, previous, raised_at = first_frame.f_code, first_frame.f_lasti, -1
        by_target, counter = known.by_target, self._counter
        needs_guard = _WRITES_LOCALS_BACK and bool(code.co_freevars or code.co_cellvars)
        settled: set[int] = set()
        uncounted_turns = 0

        def on_event(frame: FrameType, event: str, _arg: Any) -> None:
            nonlocal previous, raised_at, uncounted_turns
            _guard = needs_guard and _RefreshLocals(getattr, frame, "f_locals")
            try:
                offset, alarmed = frame.f_lasti, None
                if event == "line":
                    if offset <= previous and offset in by_target:
                        loop = by_target[offset]
                        if not loop.retired:
                            loop.count += 1
                            if loop.count >= loop.alarm and self._running:
                                counter.at_boundary(loop, frame)
                                alarmed = None if loop.retired else loop
                        else:
                            uncounted_turns += 1
                            alarmed = None if uncounted_turns % _UNCOUNTED_TURNS_PER_REST else loop
                    previous = offset
                    if frame.f_lineno not in settled and self._running:
                        self._at_unsettled_line(known, frame.f_lineno, settled)
                    if self._wanted is not None and self._on_watched_line is not None and self._running:
                        if self._is_watched(code):
                            self._on_watched_line(frame, frame.f_lineno)
                        self._switch.see_new_frames()
                    elif alarmed and self._running and counter.overshadows_all_inside(alarmed) and self._may_rest():
                        self._rest_during(alarmed, frame)
                elif event == "exception":
                    raised_at = offset
                elif event == "return" and self._running:
                    returned = code.co_code[offset] == _RETURN_VALUE
                    if returned or not code.co_flags & _CAN_SUSPEND or raised_at == offset:
                        counter.at_frame_end(known, by_exception=not returned)
                    elif code.co_flags & _IS_GENERATOR and known.loops and not known.is_counted() and not self._wanted:
                        frame.f_trace = None  # So that tracing can rest in the loop that it feeds.
                    if code.co_name == "<module>" and not self._main_has_begun:
                        self._search(sys.maxsize)  # That was a sitecustomize, or the package of a `-m` module.
            except (KeyboardInterrupt, SystemExit):
                # A signal's handler ran in here. Python now stops tracing, so the frame's end will not be reported.
                counter.at_frame_end(known, by_exception=True)
                raise

        if code.co_flags & _CAN_SUSPEND:
            self._of_suspendable.add(ref(on_event, self._of_suspendable.discard))
        return on_event
