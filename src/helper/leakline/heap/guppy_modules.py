"""Loads guppy3's C core without the program noticing."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_loaded: dict[str, Any] = {}


def load_guppy(folder: str | None) -> dict[str, Any] | None:
    """guppy's modules by name. They are kept out of `sys.modules`, unless the program imported them itself."""
    if folder is None:
        return None
    if not _loaded:
        before = set(sys.modules)
        if folder:
            sys.path.insert(0, folder)
        try:
            __import__("guppy.heapy.heapyc")
            _loaded.update((name, module) for name, module in list(sys.modules.items()) if _is_guppy(name))
        except Exception:
            return None
        finally:
            if folder in sys.path and folder:
                sys.path.remove(folder)
                sys.path_importer_cache.pop(folder, None)
            for name in filter(_is_guppy, set(sys.modules) - before):
                del sys.modules[name]
    return _loaded


def _is_guppy(name: object) -> bool:
    return type(name) is str and name.partition(".")[0] == "guppy"
