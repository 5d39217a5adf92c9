from __future__ import annotations

from sys import _current_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Callable, Container


def for_each_running_frame(visit: Callable[[FrameType], None], except_in_threads: Container[int] = ()) -> None:
    """No frame is kept, since that would delay the release of its locals."""
    frame: FrameType | None
    for thread, frame in _current_frames().items():
        while frame is not None and thread not in except_in_threads:
            visit(frame)
            frame = frame.f_back
