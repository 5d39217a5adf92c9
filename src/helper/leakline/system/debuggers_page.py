from __future__ import annotations

from .c_api import ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def unmap_page(request: dict[str, Any]) -> dict[str, Any]:
    """The memory in which gdb or lldb left the code that started the recording."""
    if ctypes is not None:
        ctypes.pythonapi["munmap"](ctypes.c_void_p(int(request["address"])), ctypes.c_size_t(request["size"]))
    return {}
