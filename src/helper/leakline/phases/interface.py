from __future__ import annotations

import sys

if sys.version_info >= (3, 12):
    from .monitoring import Monitoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    #: Takes a reason, a counter's index or a bit for each watch, and the code.
    Ring = Callable[[int, int, CodeType], None]

# These are as in src/tracer/counters.
CALLS = -1
RANK_SPARE, RANK_WANTED, RANK_DUE = range(3)
RING_ALARM, RING_BOUNDARY, RING_LEFT, RING_RAISED = range(4)
MOST_WATCHES = 64


class Counters:
    """Counts backward jumps and calls, and rings at an alarm or when a watched frame moves on.

    This base counts nothing, which leaves a run to be judged by time.
    """

    #: By index: `count`, `alarm`, `rank`, `offset`, `is_retired` and `counts_all_calls`.
    table: Any = ()
    lowest_rank, rings_at_each_boundary = RANK_SPARE, False
    #: At this many a second of processor time, counting takes some 2% of it; before 3.12, up to half.
    hot_rate = 400_000
    if sys.version_info >= (3, 12):
        monitoring = Monitoring()

    def __init__(self) -> None:
        #: Has `lowest_rank` and `rings_at_each_boundary`.
        self.settings: Any = self

    def start(self, ring: Ring) -> bool:
        """False if nothing will be counted."""
        return False

    def stop(self) -> None:
        pass

    def find_running_loops(self) -> None:
        """Now and then, for the sake of those that began before the counting."""

    def counter_of(self, code: CodeType, offset: int) -> int:
        """Of the jumps to an offset, or of CALLS. 0 where there is none."""
        return 0

    def take_rises(self) -> list[tuple[int, int]]:
        """Each counter that has moved since the last time, and by how much."""
        return []

    def watch(self, slot: int, frame: FrameType, first_line: int, last_line: int) -> None:
        """Rings once, when the frame reaches a line outside these or ends."""

    def count_afresh(self) -> None:
        """In a forked child."""

    def report_lines(self, on_line: Callable[[FrameType], bool | None] | None) -> None:
        """Before 3.12, for the debugger. The caller keeps it alive. Its None means no more lines of that frame."""
