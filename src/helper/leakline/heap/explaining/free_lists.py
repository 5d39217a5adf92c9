"""Tells leaked blocks from dead tuples, which Python keeps for reuse and an engine may still count.

`tuple(generator)` adds one to a free list on each call, for two thousand calls, and no object refers to any of them.
"""

from __future__ import annotations

from ..reading.raw_memory import WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...recording.records import InspectionStacks
    from ..subject import Subject

_LONGEST_KEPT, _MOST_KEPT = 20, 2000
_SMALLEST_BLOCK, _LARGEST_BLOCK = 5 * WORD, (_LONGEST_KEPT + 7) * WORD


def set_spare_blocks_apart(subject: Subject, stacks: list[InspectionStacks]) -> None:
    """Reusing a tuple moves its trace to the new line, so those that a stack loses to us were spare."""
    live = subject.live
    before = {}
    for fields in stacks:
        size, blocks = live.get(int(fields["stack"]) * 4, (0, 0))
        if fields["unreferenced"] > 0.5 and blocks > 2 and _SMALLEST_BLOCK <= size / blocks <= _LARGEST_BLOCK:
            before[fields["stack"]] = size
    if not before:
        return
    for length in range(1, _LONGEST_KEPT + 1):
        list(map(tuple, [[None] * length] * _MOST_KEPT))
    subject.snapshot()
    for fields in stacks:
        if fields["stack"] in before:
            lost = 1 - live.get(int(fields["stack"]) * 4, (0, 0))[0] / before[fields["stack"]]
            spare = max(0, min(lost, fields["unreferenced"]))
            fields["spare"] = round(fields["spare"] + spare, 4)
            fields["unreferenced"] = round(fields["unreferenced"] - spare, 4)
