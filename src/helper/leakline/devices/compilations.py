"""Counts JAX's compilations by the call stack that asked for them."""

from __future__ import annotations

from sys import _getframe, modules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .recording_parts import RecordingParts

COMPILE_EVENT = "/jax/core/compile/backend_compile_duration"


class CompilationLog:
    def __init__(self, recording: RecordingParts) -> None:
        self._recording = recording
        #: Frames, the compiled function's name, seconds. Any thread appends.
        self._pending: list[tuple[list[tuple[str, int, str]], str, float]] = []

    def listen(self) -> None:
        """May be called again and again: JAX may be imported late, and the program may clear the listeners."""
        listeners = _listeners()
        if listeners is None or any(listener is self for listener in listeners):
            return
        # A log that came with a fork, or whose recording has ended, is read by nobody.
        listeners[:] = [*(listener for listener in listeners if type(listener) is not CompilationLog), self]

    def take(self) -> list[tuple[int, str, int, float]]:
        """Since the last call: stack, function name, count, seconds."""
        totals: dict[tuple[int, str], list[float]] = {}
        for _ in range(len(self._pending)):
            frames, name, seconds = self._pending.pop()
            stack = self._recording.stacks.intern(reversed(frames))
            totals.setdefault((stack, name), []).append(seconds)
        return [(stack, name, len(times), round(sum(times), 6)) for (stack, name), times in totals.items()]

    def __call__(self, event: str, seconds: float, **details: object) -> None:
        if event != COMPILE_EVENT or not self._recording.is_on():
            return
        engine = self._recording.engine
        engine.mute()
        try:
            name = details.get("fun_name")
            self._pending.append((self._frames(_getframe(1)), name if type(name) is str else "", seconds))
        finally:
            engine.unmute()

    def _frames(self, frame: FrameType | None) -> list[tuple[str, int, str]]:
        frames = []
        while frame is not None:
            code = frame.f_code
            if not self._recording.files.is_own(code.co_filename):
                frames.append((code.co_filename, frame.f_lineno or 0, code.co_name))
            frame = frame.f_back
        return frames


def _listeners() -> list[Any] | None:
    """The list behind `jax.monitoring.register_event_duration_secs_listener`, there before JAX has fully loaded."""
    return getattr(modules.get("jax._src.monitoring"), "_event_duration_secs_listeners", None)
