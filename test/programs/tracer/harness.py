"""Runs one scenario against an engine, with no session around it: `python FILE HELPER_FOLDER NAME [ENGINE]`."""

import os
import sys
from collections import Counter

sys.path.insert(0, os.path.abspath(sys.argv[1]))

from leakline.constants import NATIVE, PYTHON
from leakline.engines.stack_table import StackTable
from leakline.engines.tracemalloc_engine import TracemallocEngine
from leakline.engines.tracer_engine import TracerEngine
from leakline.source.source_files import SourceFiles

__all__ = ["NATIVE", "PYTHON", "Ledger", "here", "run"]


class Ledger:
    """Adds up an engine's changes, and checks that they are well formed."""

    def __init__(self, engine_name="tracer"):
        self._table = StackTable()
        self.engine = TracerEngine() if engine_name == "tracer" else TracemallocEngine(self._table, SourceFiles())
        self.forget()
        self.engine.start()

    def forget(self):
        self._frames, self.stacks = {}, {0: (0, None)}
        self.bytes, self.blocks = Counter(), Counter()

    def update(self):
        self.engine.mute()
        changes = self.engine.changes()
        for definitions in changes, self._table.take_unreported():
            self._frames.update((frame[0], frame[1:]) for frame in definitions.frames)
            for stack, parent, frame in zip(*[iter(definitions.stacks)] * 3):
                assert stack not in self.stacks and parent in self.stacks
                self.stacks[stack] = parent, self._frames[frame]
        for stack, kind, size, blocks in zip(*[iter(changes.deltas)] * 4):
            assert stack in self.stacks
            self.bytes[stack, kind] += size
            self.blocks[stack, kind] += blocks
        self.engine.unmute()

    def frames(self, stack):
        """File, line and function, innermost first."""
        frames = []
        while stack:
            stack, frame = self.stacks[stack]
            frames.append(frame)
        return frames

    def at(self, site, kind=PYTHON):
        """The live bytes and blocks whose innermost frame is at a file and line, or that have none."""
        self.update()
        keys = [key for key in self.bytes if key[1] == kind and self._site(key[0]) == site]
        return sum(self.bytes[key] for key in keys), sum(self.blocks[key] for key in keys)

    def _site(self, stack):
        return self.stacks[stack][1][:2] if stack else None


def here(lines_down=0):
    caller = sys._getframe(1)
    return caller.f_code.co_filename, caller.f_lineno + lines_down


def run(scenarios):
    scenarios[sys.argv[2]](*sys.argv[3:])
    print("passed")
