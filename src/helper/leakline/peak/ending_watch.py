from __future__ import annotations

import sys
from os import getpid

from .reserve import release_reserve
from .uncaught import exhausted_memory, places_of, steps_of, type_name, uncaught_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..engines.stack_table import StackTable
    from ..recording.recorder import Recorder
    from ..source.source_files import SourceFiles


class EndingWatch:
    """Records an uncaught exception. It sets no hook, so the program cannot tell."""

    def __init__(self, files: SourceFiles, stacks: StackTable, recorder: Recorder) -> None:
        self._files, self._stacks, self._recorder = files, stacks, recorder
        self._pid = getpid()
        self._has_recorded = False
        #: After a MemoryError, the frames that it left, outermost first. Its traceback keeps their variables alive.
        self.exhausted_frames: list[FrameType] | None = None

    def poll(self) -> None:
        """The program's other threads may keep it from exiting for a long time."""
        if "last_value" not in vars(sys) or self._has_recorded or getpid() != self._pid:
            return
        error = uncaught_exception()
        if error is not None:
            self.record(error)

    def record(self, error: BaseException) -> None:
        """It has ended the program, or a notebook's run from top to bottom."""
        self._has_recorded = True
        release_reserve()
        exhausted = exhausted_memory(error)
        if exhausted:
            self.exhausted_frames = [step.tb_frame for step in steps_of(error)]
        stack = self._stacks.intern([place for place in places_of(error) if self._files.is_user(place[0])][-1:])
        self._recorder.define(self._stacks.take_unreported())
        self._recorder.write("uncaught", {"exception": type_name(error), "stack": stack, "exhausted": exhausted})

    def before_exit(self) -> None:
        """Also where the recording has ended early, as it may when memory runs out."""
        release_reserve()
        try:
            self.poll()
        except Exception:
            pass  # The exit status still shows that the program failed.
