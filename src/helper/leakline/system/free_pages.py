from __future__ import annotations

import sys

from .c_api import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if ctypes is not None and sys.platform == "linux" else None
CAN_GIVE_BACK = _trim is not None


def give_back_free_pages() -> None:
    """glibc keeps what has been freed, which after a walk of a large heap is a good share of that heap's size."""
    if _trim is not None:
        _trim(ctypes.c_size_t(0))
