"""The self-check's trial: a program whose allocations are known, run under the tracer in a throwaway process."""

from __future__ import annotations

import ctypes
import sys
import threading
from typing import Any

from ..constants import NATIVE, PYTHON
from .engine import NO_STACK
from .tracer_engine import TracerEngine

COUNT = 50
SIZE = 5000
NATIVE_SIZE = 1_234_567
_malloc = ctypes.CDLL(None).malloc if sys.platform == "linux" else None

# It uses each kind of frame and each width of string whose layout the tracer assumes.
PROGRAM = """\
def small(slots):
    for index in range(len(slots)):
        slots[index] = bytes(100)

def generate(slots):
    for index in range(len(slots)):
        slots[index] = bytes(SIZE)
        yield

class Caf\u00e9:
    def __init__(self, slots):
        for _ in generate(slots):
            pass

def \u6d6e(slots):
    for index in range(len(slots)):
        temporary = [index / 3]
        del temporary
        slots[index] = [index / 7]

def native(malloc):
    return malloc(NATIVE_SIZE)

def main(kept):
    list(map(small, kept[:1]))
    Caf\u00e9(kept[1])
    \u6d6e(kept[2])
"""


class _Totals:
    """Live bytes and blocks by kind of memory and stack, where a stack is its lines and functions, innermost first."""

    def __init__(self, engine: TracerEngine, file: str) -> None:
        changes = engine.changes()
        frames = {frame: ((line, function) if path == file else None) for frame, path, line, function in changes.frames}
        self.stacks: dict[int, tuple[Any, ...]] = {NO_STACK: ()}
        for stack, parent, frame in zip(*[iter(changes.stacks)] * 3):
            self.stacks[stack] = ((frames[frame],) if frames.get(frame) else ()) + self.stacks.get(parent, ())
        self.live: dict[tuple[Any, ...], tuple[int, int]] = {}
        for stack, kind, size, blocks in zip(*[iter(changes.deltas)] * 4):
            self.live[(kind, *self.stacks.get(stack, ()))] = size, blocks

    def expect(self, what: str, size: int, *key: Any) -> None:
        # The interpreter may keep a frame or a cache beside what the line made.
        found = self.live.get(key, (0, 0))[0]
        _require(size <= found <= size + 700, f"it counted {found} bytes of {what} in place of {size}")


def run_trial(expects_native: bool) -> None:
    engine = TracerEngine()
    _require(engine.traces_native == expects_native, "it was not preloaded")
    engine.start()
    # The second file's code is likely to be given the addresses of the first's.
    for file in "first-trial.py", "second-trial-\U0001f40d.py":
        _try_program(engine, file)


def run_guest_trial() -> None:
    """As in a program that is running already: twice, with a `malloc` that was looked up beforehand."""
    for file in "first-trial.py", "second-trial.py":
        engine = TracerEngine(is_guest=True)
        engine.start()
        _try_program(engine, file)
        engine.stop()


def _try_program(engine: TracerEngine, file: str) -> None:
    program: dict[str, Any] = {"SIZE": SIZE, "NATIVE_SIZE": NATIVE_SIZE}
    exec(compile(PROGRAM, file, "exec"), program)
    kept = [[None] * COUNT for _ in range(3)]
    # Objects that were on a free list before the tracer started are unknown to it.
    drained = [[index / 3] for index in range(200)]
    _on_a_thread(program["main"], kept)
    if engine.traces_native:
        _on_a_thread(program["native"], _malloc)

    totals = _Totals(engine, file)
    totals.expect("small blocks", COUNT * sys.getsizeof(bytes(100)), PYTHON, (3, "small"), (25, "main"))
    stack = (7, "generate"), (12, "__init__"), (26, "main")
    totals.expect("large blocks", COUNT * sys.getsizeof(bytes(SIZE)), PYTHON, *stack)
    if engine.traces_native:
        totals.expect("native memory", NATIVE_SIZE, NATIVE, (22, "native"))
    reused: Any = kept[2][-1]
    for value in reused, reused[0]:
        found = totals.stacks.get(engine.stack_of(value) or NO_STACK)
        _require(found == ((19, "\u6d6e"), (27, "main")), f"it blamed a reused {type(value).__name__} on {found}")
    del drained
    program.clear()


def _on_a_thread(function: Any, argument: Any) -> None:
    """On this one the helper's own frames would hide everything."""
    thread = threading.Thread(target=function, args=(argument,))
    thread.start()
    thread.join()


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise AssertionError(complaint)
