from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    PhaseKind = Literal["loop", "comprehension", "calls", "tests", "cell"]


class Phase:
    """A loop, or the calls of a function. All its frames, threads and coroutines share one count."""

    def __init__(self, kind: PhaseKind, file: str, line: int, end_line: int, function: str) -> None:
        self.kind, self.file, self.line, self.end_line, self.function = kind, file, line, end_line, function
        #: Its counters in the tracer: one for each place that the loop jumps back to.
        self.counters: list[int] = []
        #: The first and the last instruction of its iterations, in bytes.
        self.offsets = range(0)
        #: A `for` loop's target, if that is a single name.
        self.variable: str | None = None
        #: Its last iteration leaves without a jump back, as `while` does on Python 3.10 to 3.13.
        self.tests_at_end = False
        #: Named with `--step`.
        self.is_chosen = False
        #: No longer counted, because that costs more than it tells.
        self.is_retired = False
        self.reset()

    def reset(self) -> None:
        #: In the run file, once it has been written there.
        self.id: int | None = None
        self.count = 0
        #: A forked child has its parent's frames, and so seems to be in loops that it may never go round.
        self.is_inherited = False
        #: The phases that ran around it when it was last seen, innermost first.
        self.within: list[Phase] = []

    @property
    def is_loop(self) -> bool:
        return self.kind in ("loop", "comprehension")

    @property
    def has_repeated(self) -> bool:
        """A loop is counted as an iteration ends, and a call as it begins."""
        return self.count >= (1 if self.is_loop else 2)

    @property
    def is_nested(self) -> bool:
        """A function that a library calls just once, such as `main`, makes no nest."""
        return not self.is_chosen and any(outer.is_loop or outer.has_repeated for outer in self.within)

    def holds(self, line: int, offset: int) -> bool:
        """From 3.12 a handler's code lies after all the rest, so a statement's end is told by its lines."""
        is_inside = offset in self.offsets if self.kind == "comprehension" else offset >= self.offsets.start
        return is_inside and self.line <= line <= self.end_line


class Moment:
    """Where in its phases the program stands at a snapshot."""

    def __init__(self, at: Phase | None, within: list[Phase], ended: list[Phase], cost: float = 0) -> None:
        self.at, self.within, self.ended = at, within, ended
        #: The processor time that it took to find out, which grows with the depth of the stacks.
        self.cost = cost
