from __future__ import annotations

from ..recording.sampler import read_resident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import RLock
    from typing import Callable, Literal

    from ..devices.monitor import DeviceMonitor
    from ..heap.subject import Subject
    from ..recording.recorder import Recorder
    from ..recording.suspects import GrowthTracker


class Memory:
    """The program's memory as the recording knows it, which is all that the debugger's rows are made from."""

    def __init__(
        self,
        subject: Callable[[], Subject],
        growth: GrowthTracker,
        devices: DeviceMonitor,
        recorder: Recorder,
        lock: RLock,
    ) -> None:
        """`lock` keeps snapshots from changing `growth` and `devices`."""
        self.subject, self.growth, self.devices, self.lock = subject, growth, devices, lock
        self.files, self.engine, self.snapshot = subject().files, subject().engine, subject().snapshot
        self.frames_of, self.is_import = recorder.frames_of, recorder.is_import
        self._recorder = recorder

    def mark(self, kind: Literal["snapshot", "stop", "release"], label: str) -> None:
        with self.lock:
            self._recorder.write("mark", {"kind": kind, "label": label})


def resident_bytes() -> int | None:
    figures = read_resident()
    return None if figures is None else int(figures["total"])
