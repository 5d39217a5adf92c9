from __future__ import annotations

# With this many iterations a loop is the one to speak of, and the loops inside it no longer matter.
ESTABLISHED = 8


class Loop:
    """A loop in the source, or the function named with `--step`. All its frames and threads share one count."""

    def __init__(self, loop_id: int, file: str, line: int, end_line: int, function: str, kind: str) -> None:
        self.id, self.file, self.line, self.end_line, self.function = loop_id, file, line, end_line, function
        #: "statement", "comprehension", "function", or "tests" for pytest's loop.
        self.kind = kind
        #: Its last iteration leaves without a jump back, as `while` does on Python 3.10 to 3.13.
        self.tests_at_end = False
        self.chosen = False
        #: No longer counted, because that costs more than it tells.
        self.retired = False
        self.reset()

    def reset(self) -> None:
        self.count = 0
        #: The count at which a boundary next looks at the clock.
        self.alarm = 0
        self.active = False
        self.activations = 0
        self.enclosing: list[Loop] = []
        self.first_seen = self.entered_at = self.left_at = self.sampled_at = self.busy_seconds = 0.0
        self.processor_time_at_first = 0.0
        self.sampled_count = self.samples = 0
        self.recorded_count: int | None = None

    @property
    def depth(self) -> int:
        return len(self.enclosing)

    def holds(self, line: int) -> bool:
        return self.line <= line <= self.end_line


class CodeLoops:
    """The loops of one code object."""

    def __init__(self) -> None:
        #: By the bytecode offset that each iteration jumps back to.
        self.by_target: dict[int, Loop] = {}
        self.loops: list[Loop] = []
        #: Set when each call of this code is an iteration.
        self.step: Loop | None = None
        #: How many of its frames have been given a trace function, before Python 3.12.
        self.traced_frames = 0
        #: The names that each line mentions, before Python 3.12.
        self.names_by_line: dict[int, set[str]] = {}

    def is_counted(self) -> bool:
        return any(not loop.retired for loop in self.loops)
