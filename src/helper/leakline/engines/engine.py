from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection, Container, Sequence

    from ..native.native_sampler import NativeSampler

#: The kinds of memory, as a run file codes them.
PYTHON, NATIVE, DEVICE = 0, 1, 2

#: The stack of memory allocated with no Python frame. The tracer's ids are above it, a StackTable's below.
NO_STACK = 0

_LOWEST_ADDRESS = 1 << 16


class Changes:
    """What happened since the previous snapshot."""

    def __init__(self) -> None:
        #: Frames not reported before: id, file, line, function.
        self.frames: list[tuple[int, str, int, str]] = []
        #: Stacks not reported before, in threes: id, parent, frame. A parent comes before its children.
        self.stacks: list[int] = []
        #: In fours: stack, kind of memory, change in bytes, change in blocks.
        self.deltas: list[int] = []


class Outlet:
    """What it takes to append a process's records to the run with no help from Python."""

    def __init__(self, paths: tuple[str, str], key: str, opening: str, folder: str) -> None:
        #: The second serves where the first cannot be opened.
        self.paths = paths
        self.key = key
        #: The lines that must come before any record of the process, if they are not yet out.
        self.opening = opening
        #: Where relative paths of code start from.
        self.folder = folder


class NoRoomForSnapshot(Exception):
    """Nothing is lost by it: the next snapshot has this one's changes too."""


class Engine:
    """Counts the program's live memory by call stack, leaving out the helper's own."""

    name = ""
    traces_native = False
    native_sampler: NativeSampler | None = None

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        """Ends the cost of tracing, where that is safe. A guest's tracer also gives its memory back."""

    def record_peaks_to(self, outlet: Outlet) -> None:
        """Only the tracer does. Call it again in a forked child."""

    def take_highest_rise(self) -> int | None:
        """The most that live memory has stood above its level at the last call. Only the tracer knows."""
        return None

    def caveat(self) -> str | None:
        """A sentence on why the figures are incomplete, once they are."""
        return None

    def changes(self) -> Changes:
        raise NotImplementedError

    def restart_after_fork(self) -> None:
        """In the child: inherited memory counts as zero, and frames and stacks are reported anew."""
        raise NotImplementedError

    def own_bytes(self) -> int:
        """Resident memory that the engine's tables take."""
        raise NotImplementedError

    def stack_of(self, obj: object) -> int | None:
        """The stack that allocated the object's own block, if that has been reported."""
        raise NotImplementedError

    def stacks_of(self, objects: Sequence[object]) -> list[int | None]:
        return list(map(self.stack_of, objects))

    def mute(self) -> None:
        """What this thread allocates is the helper's, until the matching `unmute`. Calls nest."""

    def unmute(self) -> None:
        pass

    def stack_at(self, address: int) -> int | None:
        """The stack that allocated the block that starts at the address."""
        return None

    def blocks_among(self, words: Collection[int], stacks: Container[int]) -> dict[int, int]:
        """Those of the words at which a block of one of the stacks starts, each with its stack."""
        found = ((word, self.stack_at(word)) for word in words if word > _LOWEST_ADDRESS)
        return {word: stack for word, stack in found if stack is not None and stack in stacks}

    def blocks(self, stacks: list[int], limit: int) -> list[tuple[int, int, int]]:
        """Up to `limit` live Python blocks of each stack: address, size, stack. Only the tracer knows."""
        return []

    def disown(self, address: int) -> int | None:
        """Stops counting the native block around the address, a device buffer, and gives its stack."""
        return None
