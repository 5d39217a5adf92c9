"""Optional access to C. Some Python builds have no ctypes, and the helper then does without."""

from __future__ import annotations

try:
    import ctypes
except ImportError:
    ctypes = None  # type: ignore[assignment]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["ctypes", "python_function"]


def python_function(name: str, argument_count: int) -> Any:
    """A function of CPython's C API whose arguments and result are addresses, or None where there is none."""
    if ctypes is None:
        return None
    try:
        return ctypes.PYFUNCTYPE(ctypes.c_void_p, *[ctypes.c_void_p] * argument_count)((name, ctypes.pythonapi))
    except AttributeError:
        return None
