"""The program's threads and their frames at a stop."""

from __future__ import annotations

import sys
from sys import _current_frames
from time import sleep

from ..system.main_thread import main_thread
from .job import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ..source.source_files import SourceFiles
    from .stop import Stop

#: The longest that a stop waits for threads to reach a line. Those that do not are in a C call.
_SETTLING_ROUNDS, _SETTLING_SECONDS = 8, 0.005


class ThreadNumbers:
    """An editor wants small ids that last from one stop to the next. The main thread is 1."""

    def __init__(self) -> None:
        self._by_ident = {main_thread(): 1}
        self._last = 1

    def assign(self, idents: list[int]) -> dict[int, int]:
        known = {ident: number for ident, number in self._by_ident.items() if ident in idents or number == 1}
        for ident in idents:
            if ident not in known:
                self._last = known[ident] = self._last + 1
        self._by_ident = known
        return {known[ident]: ident for ident in sorted(idents, key=known.__getitem__)}


class Threads:
    def __init__(self, files: SourceFiles, helper_thread: int | None, stop: Stop, numbers: ThreadNumbers) -> None:
        self._files, self._helper_thread, self._stop = files, helper_thread, stop
        self._moving = self._settle()
        tops = self._top_frames()
        self._stacks = {ident: self._program_frames(top) for ident, top in tops.items()}
        self._idents = numbers.assign([ident for ident, frames in self._stacks.items() if frames])
        self._frames: list[tuple[int, FrameType]] = []

    def focus(self) -> int:
        """The number of the thread to show first: the cause of the stop, else one that was busy in the user's code."""
        is_user = self._files.is_user

        def interest(number: int) -> tuple[bool, bool, bool]:
            ident = self._idents[number]
            in_user_code = any(is_user(frame.f_code.co_filename) for frame in self._stacks[ident])
            return ident == self._stop.thread, in_user_code, self._stop.holds(ident)

        return max(self._idents, key=interest, default=1)

    def describe(self) -> list[dict[str, Any]]:
        names = _thread_names()
        return [
            {
                "id": number,
                "name": names.get(ident) or ("MainThread" if number == 1 else f"Thread {number}"),
                "state": "waiting" if self._stop.holds(ident) else "running" if ident in self._moving else "native",
            }
            for number, ident in self._idents.items()
        ]

    def frames_of(self, number: int) -> list[FrameType]:
        return self._stacks.get(self._idents.get(number, 0), [])

    def stack(self, number: int) -> list[dict[str, Any]]:
        files = self._files
        described = []
        for frame in self.frames_of(number):
            self._frames.append((self._idents[number], frame))
            code = frame.f_code
            place = {"file": files.absolute(code.co_filename), "line": frame.f_lineno or code.co_firstlineno}
            is_user = files.is_user(code.co_filename)
            described.append({"id": len(self._frames), "function": code.co_name, "isUser": is_user, **place})
        return described

    def frame(self, frame_id: int | None) -> tuple[int, FrameType]:
        """With its thread. No id means the top frame of the thread in focus."""
        if not frame_id and self._idents:
            return self._idents[self.focus()], self.frames_of(self.focus())[0]
        if frame_id is None or not 0 < frame_id <= len(self._frames):
            raise Refusal("That frame belongs to an earlier stop. Select one in the Call Stack view.")
        return self._frames[frame_id - 1]

    def close(self) -> None:
        self._stacks, self._frames = {}, []

    def _settle(self) -> set[int]:
        """Gives the threads that run on, as one does that has a trace function of the program's own."""
        places: dict[int, set[tuple[int, int]]] = {}
        for _ in range(_SETTLING_ROUNDS):
            free = {ident: top for ident, top in self._top_frames().items() if not self._stop.holds(ident)}
            if not free:
                break
            for ident, top in free.items():
                places.setdefault(ident, set()).add((id(top), top.f_lasti))
            sleep(_SETTLING_SECONDS)
        return {ident for ident, seen in places.items() if len(seen) > 1}

    def _top_frames(self) -> dict[int, FrameType]:
        return {ident: top for ident, top in _current_frames().items() if ident != self._helper_thread}

    def _program_frames(self, top: FrameType) -> list[FrameType]:
        """Innermost first, without the helper's frames and whatever they have called."""
        frames: list[FrameType] = []
        frame: FrameType | None = top
        while frame is not None:
            frames.append(frame)
            if self._files.is_own(frame.f_code.co_filename):
                frames.clear()
            frame = frame.f_back
        return frames


def _thread_names() -> dict[int, str]:
    """Not through `Thread.name`, which a subclass may have overridden."""
    active = getattr(sys.modules.get("threading"), "__dict__", {}).get("_active", {})
    names = {ident: object.__getattribute__(thread, "__dict__").get("_name") for ident, thread in list(active.items())}
    return {ident: name for ident, name in names.items() if type(name) is str}
