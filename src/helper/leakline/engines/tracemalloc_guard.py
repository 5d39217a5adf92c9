from __future__ import annotations

from _tracemalloc import is_tracing, start

from .tracer_support import TracerUnavailable, require_known_interpreter


def start_guarded(frame_limit: int) -> None:
    """Starts tracemalloc, and where the tracer's library loads keeps it from hanging or crashing a subinterpreter."""
    if is_tracing():
        return  # The program's own, which other hooks may have wrapped since.
    try:
        require_known_interpreter()
        # Not at the top, since it needs ctypes.
        from .tracer_library import shared_library

        guard = shared_library().function("guard_tracemalloc", None)
    except TracerUnavailable:
        start(frame_limit)
    else:
        start(frame_limit)
        guard()
