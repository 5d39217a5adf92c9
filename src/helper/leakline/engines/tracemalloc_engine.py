from __future__ import annotations

import sys
from _tracemalloc import _get_object_traceback, _get_traces, get_tracemalloc_memory, is_tracing

from ..constants import PYTHON
from ..heap.exclusive import OtherThreadsWaiting
from ..heap.untraced import Untraced
from ..source.source_files import SourceFiles
from ..source.source_outline import function_around
from ..system.c_api import ctypes
from ..system.resident import Residue
from .engine import NO_STACK, Changes, Engine, NoRoomForSnapshot
from .stack_table import StackTable
from .tracemalloc_guard import start_guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

# NumPyro's user line lies 106 frames down. The cost follows the real depth, not this limit.
_FRAME_LIMIT = 192
_IMPORT_MACHINERY = "<frozen importlib._bootstrap>"
_NUMPY_DOMAIN = 389047
_MANY_TRACES, _TRACES_PER_SECOND = 20_000, 1_000_000
# Python 3.11 looks for an instance's block at the wrong address: it forgets the two pointers before the GC header.
_MISSES_INSTANCES = sys.version_info[:2] == (3, 11)
_INSTANCE_HEADER = 32
_traceback_at: Any = None
if ctypes is not None and hasattr(ctypes.pythonapi, "_PyTraceMalloc_GetTraceback"):
    _prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_uint, ctypes.c_size_t)
    _traceback_at = _prototype(("_PyTraceMalloc_GetTraceback", ctypes.pythonapi))


class TracemallocEngine(Engine):
    """The reference engine. It never stops tracemalloc, which can crash Python beside native threads."""

    name = "tracemalloc"

    def __init__(self, stacks: StackTable, files: SourceFiles) -> None:
        self._stacks = stacks
        self._files = files
        self._residue = Residue()
        # By the traceback's hash, since the tracebacks themselves would take more memory than the program.
        self._stack_by_hash: dict[int, int | None] = {}
        self._named_frames: dict[tuple[str, int], tuple[str, int, str]] = {}
        self._sources: dict[str, list[bytes]] = {}
        self._totals: dict[int, tuple[int, int]] | None = {}

    def start(self) -> None:
        start_guarded(_FRAME_LIMIT)

    def changes(self) -> Changes:
        changes = Changes()
        if not is_tracing():
            raise TracingStopped
        try:
            with self._residue:
                before, now = self._totals, self._count()
        except MemoryError:
            raise NoRoomForSnapshot from None
        self._totals = now
        for stack in now.keys() | before.keys() if before is not None else ():
            old, new = (before or {}).get(stack, (0, 0)), now.get(stack, (0, 0))
            if old != new:
                changes.deltas += (stack, PYTHON, new[0] - old[0], new[1] - old[1])
        return changes

    def restart_after_fork(self) -> None:
        # The child's first snapshot becomes its zero; taking one here would slow every fork.
        self._totals = None
        self._stack_by_hash = {}

    def own_bytes(self) -> int:
        # tracemalloc leaves out malloc's overhead on its many small entries, which doubles them.
        return 2 * get_tracemalloc_memory() + 100 * len(self._stack_by_hash) + self._residue.bytes

    def stack_of(self, obj: object) -> int | None:
        frames = _get_object_traceback(obj)
        if frames is None and _MISSES_INSTANCES:
            return self.stack_at(id(obj) - _INSTANCE_HEADER)
        return None if frames is None else self._stack_for(frames)

    def stack_at(self, address: int) -> int | None:
        frames = _traceback_at and (_traceback_at(0, address) or _traceback_at(_NUMPY_DOMAIN, address))
        return self._stack_for(frames) if frames else None

    def _stack_for(self, frames: Sequence[tuple[str, int]]) -> int | None:
        key = hash(frames)
        if key not in self._stack_by_hash:
            self._stack_by_hash[key] = self._intern(frames)
        return self._stack_by_hash[key]

    def _count(self) -> dict[int, tuple[int, int]]:
        traces = _get_traces()
        if len(traces) < _MANY_TRACES:
            groups = _group_by_traceback(traces)
        else:
            # Traced, each turn of that loop would record a traceback of its own.
            with OtherThreadsWaiting(len(traces) / _TRACES_PER_SECOND), Untraced(self.name):
                groups = _group_by_traceback(traces)
        del traces

        totals: dict[int, tuple[int, int]] = {}
        for sizes in groups.values():
            stack = self._stack_for(sizes.pop(0))
            if stack is not None:
                size, blocks = totals.get(stack, (0, 0))
                totals[stack] = (size + sum(sizes), blocks + len(sizes))
        self._sources = {}
        return totals

    def _intern(self, frames: Sequence[tuple[str, int]]) -> int | None:
        """None for the helper's own memory. `frames` is newest first."""
        if len(frames) == 1 and frames[0][0] == "<unknown>":
            return NO_STACK
        files = self._files
        # All that a library's import allocates goes on one stack: nobody needs those apart.
        innermost, below_user = 0, True
        for depth, (file, _) in enumerate(frames):
            if files.is_own(file):
                return None
            if below_user and file == _IMPORT_MACHINERY:
                innermost = depth
            elif below_user and files.is_user(file):
                below_user = False
        return self._stacks.intern(map(self._with_function, reversed(frames[innermost:])))

    def _with_function(self, frame: tuple[str, int]) -> tuple[str, int, str]:
        named = self._named_frames.get(frame)
        if named is None:
            file, line = frame[0], frame[1] or 0
            if file not in self._sources:
                self._sources[file] = self._files.lines(file)
            named = self._named_frames[frame] = (file, line, function_around(self._sources[file], line))
        return named


def _group_by_traceback(traces: Sequence[Any]) -> dict[int, list[Any]]:
    """A traceback, then its blocks' sizes. Equal tracebacks share one tuple, so identity can group them."""
    groups: dict[int, list[Any]] = {}
    for trace in traces:
        try:
            groups[id(trace[2])].append(trace[1])
        except KeyError:
            groups[id(trace[2])] = [trace[2], trace[1]]
    return groups


class TracingStopped(Exception):
    def __str__(self) -> str:
        return "the program stopped tracemalloc itself; use the tracer engine, which it cannot stop"
