"""What each line has gained or lost between two snapshots."""

from __future__ import annotations

from functools import partial
from os.path import basename

from ...constants import DEVICE, NATIVE
from ...source.source_outline import text_at
from .nodes import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable

    from ..memory import Memory
    from .nodes import Nodes, Row

    Frame = tuple[str, int, str]
    #: Bytes and blocks by `stack * 4 + kind of memory`.
    Totals = dict[int, tuple[int, int]]

#: Few enough to leave the sections below in sight.
_LINES_AT_FIRST = 6
#: A line that has changed by less than this share of the largest change is not among them.
_SMALLEST_SHARE = 0.01
_KIND_NAMES = {NATIVE: " (native)", DEVICE: " (device)"}


def live_totals(memory: Memory) -> Totals:
    with memory.lock:
        return {key: (size, blocks) for key, (size, blocks) in memory.growth.live.items()}


def difference(before: Totals, after: Totals) -> Totals:
    changes = {}
    for key in before.keys() | after.keys():
        old, new = before.get(key, (0, 0)), after.get(key, (0, 0))
        if old != new:
            changes[key] = (new[0] - old[0], new[1] - old[1])
    return changes


def user_frame(memory: Memory, stack: int) -> Frame | None:
    """The deepest line of the user's own code, else the line that allocates."""
    frames = memory.frames_of(stack)
    return next((frame for frame in frames if memory.files.is_user(frame[0])), frames[0] if frames else None)


def site_of(memory: Memory, frame: Frame | None) -> Row | None:
    return None if frame is None else {"file": memory.files.absolute(frame[0]), "line": frame[1]}


class Line:
    """The changes of the stacks that share a line and a kind of memory."""

    def __init__(self, frame: Frame | None, memory: int) -> None:
        self.frame, self.memory = frame, memory
        self.changes: Totals = {}
        self.bytes = self.blocks = 0

    def row(self, memory: Memory) -> Row:
        frame = self.frame
        place = f"{basename(frame[0])}:{frame[1]}" if frame else "no Python line"
        return {
            "name": place + _KIND_NAMES.get(self.memory, ""),
            "change": {"bytes": self.bytes, "count": self.blocks, "unit": "block"},
            "text": f"in {frame[2]}" if frame and frame[2] != "<module>" else None,
            "site": site_of(memory, frame),
        }


def by_user_line(memory: Memory, changes: Totals) -> list[Line]:
    """The largest change first."""
    return _grouped(changes, (user_frame(memory, key // 4) for key in changes))


def count_worth_showing(lines: list[Line]) -> int:
    largest = max((abs(line.bytes) for line in lines), default=0)
    return min(_LINES_AT_FIRST, sum(abs(line.bytes) >= _SMALLEST_SHARE * largest for line in lines))


def import_detector(memory: Memory) -> Callable[[Frame | None], bool]:
    """Tells whether a line is an import statement, whose memory is a one-off."""
    sources: dict[str, list[bytes]] = {}

    def is_import(frame: Frame | None) -> bool:
        if frame is None or not memory.files.is_user(frame[0]):
            return False
        if frame[0] not in sources:
            sources[frame[0]] = memory.files.lines(frame[0])
        return text_at(sources[frame[0]], frame[1]).startswith((b"import ", b"from "))

    return is_import


def growth_rows(memory: Memory, nodes: Nodes, changes: Totals, unexplained: int) -> list[Row]:
    """Imports share one row, since at the first stop they would bury the rest."""
    is_import = import_detector(memory)
    lines = by_user_line(memory, changes)
    imports = [line for line in lines if is_import(line.frame)]
    to_row = partial(_expandable_row, memory, nodes)
    others = [line for line in lines if not is_import(line.frame)]
    rows = nodes.first_page(others, to_row, count_worth_showing(others))
    if imports:
        change = {"bytes": sum(line.bytes for line in imports), "count": None, "unit": "block"}
        rows.append({"name": "(imports)", "change": change, **nodes.paged(imports, to_row)})
    if unexplained:
        change = {"bytes": unexplained, "count": None, "unit": "block"}
        rows.insert(0, {**note("(not traced)", "native memory, which tracemalloc cannot see"), "change": change})
    return rows or [note("(none)", "no line's memory has changed")]


def _expandable_row(memory: Memory, nodes: Nodes, line: Line) -> Row:
    """It opens into the library lines that allocate for it, or with none of those, into its callers."""

    def children() -> list[Row]:
        stacks = [memory.frames_of(key // 4) for key in line.changes]
        inner = _grouped(line.changes, (frames[0] if frames else None for frames in stacks))
        if [each.frame for each in inner] != [line.frame]:
            return nodes.first_page(inner, lambda each: each.row(memory))
        callers = _grouped(line.changes, (frames[1] if len(frames) > 1 else None for frames in stacks))
        return nodes.first_page([each for each in callers if each.frame], caller_row)

    def caller_row(caller: Line) -> Row:
        row = caller.row(memory)
        return {**row, "name": f"called from {row['name']}"}

    is_deep = any(len(memory.frames_of(key // 4)) > 1 for key in line.changes)
    return {**line.row(memory), **(nodes.add(children) if is_deep else {})}


def _grouped(changes: Totals, frames: Iterable[Frame | None]) -> list[Line]:
    lines: dict[tuple[Frame | None, int], Line] = {}
    for (key, change), frame in zip(changes.items(), frames):
        line = lines.get((frame, key % 4)) or lines.setdefault((frame, key % 4), Line(frame, key % 4))
        line.changes[key] = change
        line.bytes += change[0]
        line.blocks += change[1]
    return sorted((line for line in lines.values() if line.bytes or line.blocks), key=lambda line: -abs(line.bytes))
