"""All that the user can see and do at one stop. Closing it lets go of every object of the program."""

from __future__ import annotations

from ...heap.reading.attributes import MISSING, attribute
from ..evaluation import Console, variables_of
from ..job import Refusal
from ..release import release
from .growth_rows import growth_rows
from .heap_access import HeapAccess
from .heap_rows import HeapRows
from .nodes import Nodes
from .object_rows import ObjectRows
from .values import is_shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

    from ..memory import Memory
    from ..memory_watch import MemoryWatch
    from ..threads import Threads
    from .history import History
    from .nodes import Named, Row

    Message = dict[str, Any]

_LONGEST_ANSWER = 20_000
_LARGEST_TO_PRINT = 100_000


class View:
    def __init__(self, memory: Memory, threads: Threads, history: History, watch: MemoryWatch) -> None:
        self._memory, self.threads, self._history = memory, threads, history
        self._changes = history.begin_stop()
        self._unexplained = watch.unexplained_growth()
        self._console = Console(memory.subject().guppy)
        self._nodes = Nodes()
        self._heap = HeapAccess(memory, self._console.namespaces)
        self._start_rows()

    def scopes(self, frame_id: int) -> list[Row]:
        is_module = self.threads.frame(frame_id)[1].f_code.co_name == "<module>"
        history = self._history
        since = "the last stop" if history.stops > 1 else "the start"
        sections: list[tuple[str, Named, bool]] = [
            (f"Growth since {since}", self._growth, False),
            ("Holders", lambda: self._sections.holders(), True),
            ("Growing types", lambda: self._sections.growing_types(history), True),
            ("Device arrays", lambda: self._sections.device_arrays(), True),
            ("Locals", lambda: self._variables(frame_id, are_local=True), False),
            ("Globals", lambda: self._variables(frame_id, are_local=False), True),
        ]
        applies = {"Device arrays": self._memory.devices.active, "Globals": not is_module}
        shown = [each for each in sections if applies.get(each[0], True)]
        return [{"name": name, "slow": is_slow, **self._nodes.add(rows)} for name, rows, is_slow in shown]

    def children(self, request: Message) -> list[Row]:
        self._objects.start_page()
        return self._nodes.children(request)

    def why(self, index: int) -> Message:
        self._objects.start_page()
        return self._sections.why(index)

    def look_up(self, request: Message) -> Message:
        """For a hover, which the user did not ask to run anything."""
        frame = self.threads.frame(request["frame"])[1]
        first, *names = request["source"].strip().split(".")
        value = {**frame.f_globals, **variables_of(frame)}.get(first, MISSING)
        for name in names if value is not MISSING else ():
            value = self._objects.attributes(value).get(name, attribute(value, name))
            if value is MISSING:
                break
        if value is MISSING:
            raise Refusal("A hover shows only variables and plain attributes. Evaluate this in the Debug Console.")
        self._objects.start_page()
        return {"row": self._objects.row("", value, request["source"])}

    def job(self, request: Message) -> tuple[int, Callable[[], Message]]:
        """The thread that should do it, and the work."""
        thread, frame = self.threads.frame(request.get("frame"))
        if request["kind"] == "release":
            self.let_go()
            memory = self._memory
            return thread, lambda: release(memory)
        if request["purpose"] != "watch":
            self._heap.forget_walk()
        return thread, lambda: self._evaluate(frame, request["source"], request["purpose"])

    def forget_walk(self) -> None:
        self._heap.forget_walk()

    def let_go(self) -> None:
        """Of all but the frames and the console's names. Rows that were shown go out of date."""
        self._heap.forget_walk()
        self._heap.kept.clear()
        self._nodes.clear()
        self._console.drop_copies()
        self._start_rows()

    def close(self, may_walk: bool) -> None:
        try:
            self._history.end_stop(self._heap, may_walk)
        finally:
            self._heap.forget_walk()
            self._heap.kept.clear()
            self._nodes.clear()
            self._console.close()
            # The parts refer back to this view, and a collection may be a long time coming.
            self.threads.close()
            vars(self).clear()

    def _start_rows(self) -> None:
        self._objects = ObjectRows(self._memory, self._nodes, self._heap)
        self._sections = HeapRows(self._memory, self._nodes, self._heap, self._objects)

    def _growth(self) -> list[Row]:
        return growth_rows(self._memory, self._nodes, self._changes, self._unexplained)

    def _variables(self, frame_id: int, are_local: bool) -> list[Row]:
        frame = self.threads.frame(frame_id)[1]
        if are_local and frame.f_code.co_name != "<module>":
            return self._objects.named_rows(variables_of(frame).items(), "")
        # Data first, since modules, classes and functions are seldom what one is looking for.
        named = [pair for pair in list(frame.f_globals.items()) if type(pair[0]) is str and pair[0][:2] != "__"]
        return self._objects.named_rows(sorted(named, key=lambda pair: is_shared(pair[1])), "")

    def _evaluate(self, frame: FrameType, source: str, purpose: str) -> Message:
        has_value, value = self._console.run(frame, source)
        if not has_value or (value is None and purpose == "console"):
            return {"row": None}
        if purpose == "console":
            self._console.remember(value)
        self._objects.start_page()
        row = self._objects.row("", value, source)
        # The text of a leaking container could take as much memory again, so its row speaks for it.
        if purpose == "console" and not (row.get("length") and row["bytes"] > _LARGEST_TO_PRINT):
            text = repr(value)
            row["printed"] = text if len(text) <= _LONGEST_ANSWER else text[:_LONGEST_ANSWER] + "…"
        return {"row": row, "object": self._heap.keep([value])[0]}
