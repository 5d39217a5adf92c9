"""`gc.get_referents`, made safe. Use this one for any object that may be a module.

In early releases of Python 3.12 the `_asyncio` module reports the dead objects on its free list. Taking a reference to
them frees them twice, and ties the list into a ring: https://github.com/python/cpython/issues/122695
"""

from __future__ import annotations

import gc
import sys
from itertools import compress, count, repeat
from operator import is_
from types import ModuleType

from .objects import globals_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_REPORTS_DEAD_OBJECTS = (3, 12) <= sys.version_info < (3, 12, 8)
_get_referents = gc.get_referents


def is_safe_for_other_walkers() -> bool:
    """guppy asks every object for its referents itself."""
    return not (_REPORTS_DEAD_OBJECTS and "_asyncio" in sys.modules)


def _around_asyncio(*objects: Any) -> list[Any]:
    safe = list(objects)
    for index in compress(count(), map(is_, map(type, objects), repeat(ModuleType))):
        namespace = globals_of(objects[index])
        if type(name := namespace.get("__name__")) is str and name == "_asyncio":
            safe[index] = (namespace,)
    return _get_referents(*safe)


get_referents: Callable[..., list[Any]] = _around_asyncio if _REPORTS_DEAD_OBJECTS else _get_referents
