"""Tells when an import has ended, without tracing it. For Python 3.8 to 3.11, whose importlib no longer changes.

The importing thread holds the module's lock throughout, and releases it however the import ends. The module's frame
would not do: a traceback that the library stores keeps it alive.
"""

from __future__ import annotations

from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Callable

_IMPORTLIB = "<frozen importlib._bootstrap"


def start_of_import(module_frame: FrameType) -> FrameType | None:
    """importlib's outermost frame for a module, if a traced frame's own statement led there."""
    start, frame = None, module_frame.f_back
    while frame is not None and frame.f_code.co_filename.startswith(_IMPORTLIB):
        if frame.f_code.co_name == "_find_and_load":
            start = frame
        frame = frame.f_back
    return start if frame is not None and frame.f_trace is not None else None


def call_at_end(start: FrameType, on_end: Callable[[], None]) -> bool:
    """On this thread. False where the lock is not as expected, as when the program has replaced it."""
    reference = start.f_globals.get("_module_locks", {}).get(start.f_locals.get("name"))
    lock, thread = reference and reference(), get_ident()
    if type(lock) is not start.f_globals.get("_ModuleLock") or lock.owner != thread or "release" in vars(lock):
        return False

    def release() -> None:
        # A circular import takes the lock again, and other threads take it to wait for the module.
        is_last = get_ident() == thread and lock.count == 1
        if is_last:
            del lock.release
        type(lock).release(lock)
        if is_last:
            on_end()

    lock.release = release
    return True
