"""The walk of the heap that a stop's questions share, and the references that the debugger itself holds."""

from __future__ import annotations

from ...heap.exclusive import OtherThreadsWaiting
from ...heap.queries import Heap
from ...heap.survey import find_user_files
from ...heap.untraced import Untraced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, TypeVar

    from ..memory import Memory

    Answer = TypeVar("Answer")

WALK_SECONDS = 10.0


class HeapAccess:
    def __init__(self, memory: Memory, borrowers: Callable[[], list[object]]) -> None:
        """`borrowers` gives the debugger's other containers of the program's objects."""
        self._memory, self._borrowers = memory, borrowers
        self._heap: Heap | None = None
        #: Rows refer to the program's objects only by their index here, so one list is all there is to hide and drop.
        self.kept: list[object] = []

    def keep(self, objects: list[object]) -> range:
        self.kept += objects
        return range(len(self.kept) - len(objects), len(self.kept))

    def ask(self, question: Callable[[Heap], Answer], seconds: float = WALK_SECONDS) -> Answer:
        # This touches the disk the first time, which would let other threads in.
        find_user_files(self._memory.subject())
        with OtherThreadsWaiting(seconds), Untraced(self._memory.engine.name):
            if self._heap is None:
                self._heap = Heap(self._memory.subject(), seconds, [self.kept, *self._borrowers()])
            return question(self._heap)

    def forget_walk(self) -> None:
        """The walk holds every object, and is out of date once any of the program's code has run."""
        if self._heap is not None:
            self._heap.close()
            self._heap = None
