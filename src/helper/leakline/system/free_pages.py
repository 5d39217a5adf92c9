from __future__ import annotations

import sys

from .c_api import ctypes

#: Each is too small for a mapping of its own. Together they cover as much as glibc leaves at the end of an arena.
_SPACER_BYTES, _SPACERS = 120 << 10, 550

_libc = ctypes.PyDLL(None) if ctypes is not None and sys.platform == "linux" else None
CAN_GIVE_BACK = hasattr(_libc, "malloc_trim")


def give_back_free_pages() -> None:
    """glibc keeps what has been freed, which after a walk of a large heap is a good share of that heap's size."""
    if _libc is None or not CAN_GIVE_BACK:
        return
    _libc.malloc.restype, _libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    # malloc_trim passes over the free end of a thread's arena, so for the moment a block is put beyond that.
    *spacers, last = sorted(_libc.malloc(_SPACER_BYTES) or 0 for _ in range(_SPACERS))
    for block in spacers:
        _libc.free(block)
    _libc.malloc_trim(ctypes.c_size_t(0))
    _libc.free(last)
