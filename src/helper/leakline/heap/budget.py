from __future__ import annotations

import sys
from time import monotonic

from ..system.clocks import thread_time
from ..system.file_access import read_file
from ..system.memory_limit import memory_left
from ..system.resident import kilobyte_field
from .reading.raw_memory import WORD

if sys.platform == "linux":
    from resource import RLIM_INFINITY, RLIMIT_AS, getrlimit

    def _address_space_left() -> int | None:
        limit = getrlimit(RLIMIT_AS)[0]
        used = None if limit == RLIM_INFINITY else kilobyte_field(read_file("/proc/self/status") or b"", b"VmSize")
        return None if used is None else limit - used

else:

    def _address_space_left() -> int | None:
        return None


#: On a busy machine a budget lasts this many times as long on the clock, and no longer.
LONGEST_STRETCH = 10

_MOST_OBJECTS = 2_000_000
#: Three lists have each object, with room to grow, and sorting by size needs two more.
_BYTES_AN_OBJECT = 50


def room_left() -> int | None:
    """The bytes that the process may still take, where a limit is known. This reads files."""
    return min((room for room in (memory_left(), _address_space_left()) if room is not None), default=None)


class Budget:
    """Seconds of this thread's processor time, so that a busy machine gives the same answer as an idle one."""

    def __init__(self, seconds: float, room: int | None = None) -> None:
        """A leaking program may be near its limit, so a walk takes at most half of the `room` that is left."""
        self._room = room
        #: The most that a walk may keep in its tables.
        self.objects = _MOST_OBJECTS if room is None else min(_MOST_OBJECTS, room // 2 // _BYTES_AN_OBJECT)
        self._ends = thread_time() + seconds
        self._ends_on_clock = monotonic() + seconds * LONGEST_STRETCH

    @property
    def may_list_heap(self) -> bool:
        """`gc.get_objects` gives all at once."""
        return self._room is None or WORD * sys.getallocatedblocks() < self._room // 2

    def left(self) -> float:
        return min(self._ends - thread_time(), (self._ends_on_clock - monotonic()) / LONGEST_STRETCH)

    def is_spent(self) -> bool:
        return self.left() <= 0

    def part(self, share: float) -> Budget:
        """Of what is left."""
        return Budget(self.left() * share, self._room)
