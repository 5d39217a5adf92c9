"""Says whether this interpreter has a guppy3 that works: `python guppy_check.py [FOLDER]`.

It runs in a throwaway process, because some releases crash on some versions of Python.
"""

from __future__ import annotations

import json
import os
import sys
import sysconfig
import threading

# In place of this script's folder.
sys.path[:1] = [os.path.dirname(os.path.dirname(os.path.abspath(__file__))), *sys.argv[1:2]]

from leakline.heap.budget import Budget  # noqa: E402
from leakline.heap.walking.guppy_walk import GuppyWalk  # noqa: E402

WALK_SECONDS = 5


def requirement() -> str | None:
    if sysconfig.get_config_var("Py_GIL_DISABLED") or sys.version_info >= (3, 15):
        return None
    if sys.version_info >= (3, 10):
        return "guppy3==3.1.7"
    return "guppy3==3.1.5" if sys.version_info >= (3, 9) else "guppy3==3.1.4.post1"


class Marker:
    def __init__(self) -> None:
        self.contents = [bytearray(8)]


def finds_a_local() -> bool:
    """Walks as an inspection does, beside a waiting thread and a suspended generator."""
    __import__("guppy.heapy.heapyc")
    release = threading.Event()
    threading.Thread(target=release.wait, daemon=True).start()
    suspended = (Marker() for _ in range(2))
    marker = next(suspended)
    walk = GuppyWalk(Budget(WALK_SECONDS), {}, sys.modules)
    walk.add_roots([[marker, suspended], *sys._current_frames().values()])
    walk.run()
    walk.add_roots([obj for _, obj in walk.interpreter_roots()])
    walk.run()
    release.set()
    found = walk.positions_of({id(marker.contents)}).values()
    return any(walk.objects[position] is marker for end in found for position in walk.path_to(end))


def main() -> None:
    try:
        reason = None if finds_a_local() else "guppy3 missed an object that it should have found."
    except ModuleNotFoundError:
        reason = "guppy3 is not installed."
    except Exception as error:
        reason = f"guppy3 failed with {type(error).__name__}: {error}"
    print(json.dumps({"ok": reason is None, "reason": reason, "requirement": requirement()}))


if __name__ == "__main__":
    main()
