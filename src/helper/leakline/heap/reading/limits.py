"""Containers that let go of their entries by themselves."""

from __future__ import annotations

from .attributes import MISSING, attribute
from .objects import DEQUE, base_named, name_of_type, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Classes that keep to a limit: the attribute that holds it, and those that hold the entries.
_LIMITED_CLASSES = {
    "queue.Queue": ("maxsize", ("queue",)),
    "asyncio.queues.Queue": ("_maxsize", ("_queue",)),
    "logging.handlers.BufferingHandler": ("capacity", ("buffer",)),
    "cachetools.Cache": (
        "_Cache__maxsize",
        ("_Cache__data", "_LRUCache__order", "_FIFOCache__order", "_TTLCache__links", "_TTLCache__root"),
    ),
    "celery.utils.collections.LimitedSet": ("maxlen", ("_data", "_heap")),
    "kombu.utils.functional.LRUCache": ("limit", ("data",)),
    "jinja2.utils.LRUCache": ("capacity", ("_mapping", "_queue")),
    "sqlalchemy.util._collections.LRUCache": ("capacity", ("_data",)),
}

#: Caches written in C that answer `cache_info()`.
_JAX_CACHE = "WeakrefLRUCache"
_NATIVE_CACHES = ("functools._lru_cache_wrapper", _JAX_CACHE)

#: How JAX's cache says that it has no limit.
_ENDLESS = 2**31 - 1

WEAK_KEY_DICTIONARY = "weakref.WeakKeyDictionary"


def is_native_cache(kind: type) -> bool:
    return name_of_type(kind).endswith(_NATIVE_CACHES) and "cache_info" in namespace_of(kind)


def is_weakly_keyed_cache(kind: type) -> bool:
    return name_of_type(kind).endswith(_JAX_CACHE)


def cache_figures(cache: object) -> tuple[int, int | None]:
    """The entries and the limit of a native cache."""
    info = namespace_of(type(cache))["cache_info"](cache)
    return info.currsize, info.maxsize if info.maxsize is not None and 0 <= info.maxsize < _ENDLESS else None


def may_be_limited(kind: type) -> bool:
    return is_native_cache(kind) or base_named(kind, (DEQUE, *_LIMITED_CLASSES)) is not None


def limited_stores(obj: Any) -> list[tuple[object, int]]:
    """The containers that the object keeps to a limit, itself perhaps, each with that limit."""
    kind = type(obj)
    limit: object
    stores = [obj]
    deque = base_named(kind, [DEQUE])
    if deque is not None:
        limit = namespace_of(deque)["maxlen"].__get__(obj)
    elif is_native_cache(kind):
        limit = cache_figures(obj)[1]
    else:
        limit_name, store_names = _LIMITED_CLASSES[name_of_type(base_named(kind, _LIMITED_CLASSES) or kind)]
        limit = attribute(obj, limit_name)
        stores = [store for store in (attribute(obj, name) for name in store_names) if store is not MISSING]
    return [(store, limit) for store in stores] if type(limit) is int and limit > 0 else []
