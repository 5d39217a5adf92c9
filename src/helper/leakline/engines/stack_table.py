from __future__ import annotations

from .engine import NO_STACK, Changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable


class StackTable:
    """Numbers the call stacks that are known in Python. Its ids are negative, to keep clear of the tracer's."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._frames: dict[tuple[str, int, str], int] = {}
        self._stacks: dict[tuple[int, int], int] = {}
        self._unreported = Changes()

    def intern(self, frames: Iterable[tuple[str, int, str]], parent: int = NO_STACK) -> int:
        """The id of a stack, given as file, line and function, outermost first."""
        for frame in frames:
            frame_id = self._frames.get(frame)
            if frame_id is None:
                frame_id = self._frames[frame] = -1 - len(self._frames)
                self._unreported.frames.append((frame_id, *frame))
            stack = self._stacks.get((parent, frame_id))
            if stack is None:
                stack = self._stacks[parent, frame_id] = -1 - len(self._stacks)
                self._unreported.stacks += (stack, parent, frame_id)
            parent = stack
        return parent

    def take_unreported(self) -> Changes:
        unreported, self._unreported = self._unreported, Changes()
        return unreported
