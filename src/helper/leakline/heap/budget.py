from __future__ import annotations

from time import monotonic

from ..system.clocks import thread_time
from ..system.memory_limit import memory_left

#: On a busy machine a budget lasts this many times as long on the clock, and no longer.
LONGEST_STRETCH = 4

_FEWEST_OBJECTS, MOST_OBJECTS = 20_000, 2_000_000
_BYTES_AN_OBJECT = 130


def affordable_objects() -> int:
    """A leaking program may be near its limit, so a walk takes at most half of what is left. This reads files."""
    room = memory_left()
    if room is None:
        return MOST_OBJECTS
    return max(_FEWEST_OBJECTS, min(MOST_OBJECTS, room // 2 // _BYTES_AN_OBJECT))


class Budget:
    """Seconds of this thread's processor time, so that a busy machine gives the same answer as an idle one."""

    def __init__(self, seconds: float, objects: int = MOST_OBJECTS) -> None:
        #: The most that a walk may keep in its tables.
        self.objects = objects
        self._ends = thread_time() + seconds
        self._ends_on_clock = monotonic() + seconds * LONGEST_STRETCH

    def left(self) -> float:
        return min(self._ends - thread_time(), (self._ends_on_clock - monotonic()) / LONGEST_STRETCH)

    def is_spent(self) -> bool:
        return self.left() <= 0

    def part(self, share: float) -> Budget:
        """Of what is left."""
        return Budget(self.left() * share, self.objects)
