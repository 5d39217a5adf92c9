from __future__ import annotations

from itertools import compress
from struct import Struct, pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..engines.engine import Changes

#: id, parent, frame
_STACK = Struct("3i")


class KnownStacks:
    """The stacks that have been defined. JAX makes tens of thousands, so each takes 12 bytes and no object."""

    def __init__(self) -> None:
        self._frames: dict[int, tuple[str, int, str]] = {}
        #: Ids come in order: the tracer's count up, and a StackTable's down. By sign: the first id, and the stacks.
        self._series: dict[bool, tuple[int, bytearray]] = {}
        self._import_frames: set[int] = set()
        #: Both engines end a stack where a library's import begins.
        self.imports: set[int] = set()

    def add(self, changes: Changes) -> None:
        for frame, path, line, function in changes.frames:
            self._frames[frame] = (path, line, function)
            if path.startswith("<frozen importlib."):
                self._import_frames.add(frame)
        stacks = changes.stacks
        if stacks:
            _, packed = self._series.setdefault(stacks[0] > 0, (stacks[0], bytearray()))
            packed += pack(f"{len(stacks)}i", *stacks)
            self.imports.update(compress(stacks[0::3], map(self._import_frames.__contains__, stacks[2::3])))

    def frames_of(self, stack: int) -> list[tuple[str, int, str]]:
        """File, line and function, innermost first. Empty for a stack that is not known."""
        frames = []
        while stack and (stack > 0) in self._series:
            first, packed = self._series[stack > 0]
            at = (abs(stack) - abs(first)) * _STACK.size
            if not 0 <= at < len(packed):
                break
            _, stack, frame = _STACK.unpack_from(packed, at)
            frames.append(self._frames[frame])
        return frames

    def own_bytes(self) -> int:
        """Roughly, from what a dict entry with its ints takes."""
        return sum(len(packed) for _, packed in self._series.values()) + 250 * len(self._frames)
