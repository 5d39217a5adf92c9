"""Keeps the recording alive in a program that has run out of address space, as under `ulimit -v`."""

from __future__ import annotations

import sys

if sys.platform == "win32":

    def has_room() -> bool:
        return True

    def release_reserve() -> None:
        pass

else:
    from mmap import MAP_PRIVATE, mmap

    #: Never touched, so it takes no memory.
    _reserve = [mmap(-1, 8 << 20, MAP_PRIVATE)]
    _ROOM_FOR_A_SNAPSHOT = 2 << 20
    #: The tracer does not count such a mapping.
    _NO_ACCESS = 0

    def has_room() -> bool:
        """A snapshot that fails half-way loses what it had taken from the engine, so it is better not begun."""
        try:
            mmap(-1, _ROOM_FOR_A_SNAPSHOT, MAP_PRIVATE, _NO_ACCESS).close()
        except (OSError, MemoryError):
            return False
        return True

    def release_reserve() -> None:
        """Only once the program has ended, or it would take that too."""
        _reserve.clear()
