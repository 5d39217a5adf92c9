"""An entry with a weak key lives as long as its key does, so the path that explains it is the path to the key."""

from __future__ import annotations

from _weakref import ref

from ..reading.attributes import attribute
from ..reading.limits import is_weakly_keyed_cache
from ..reading.referents import get_referents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..survey import Survey

_LONGEST_PATH = 400


class WeakKeys:
    def __init__(self, survey: Survey, is_new: Callable[[object], bool]) -> None:
        self._walk = walk = survey.walk
        self._rootless_from = survey.native_from
        self._is_new = is_new
        #: By the `id` of a container, then by that of a part of an entry: the `id` of the entry's key.
        self._keys: dict[int, dict[int, int]] = {}
        for instances in walk.instances.values():
            if instances.is_weakly_keyed:
                tables = (attribute(dictionary, "data") for dictionary in instances.objects)
                self._keys.update((id(table), _keys_in_table(table)) for table in tables if type(table) is dict)
            elif is_weakly_keyed_cache(instances.kind):
                self._keys.update((id(cache), _keys_in_cache(cache)) for cache in instances.objects)
        self._positions: dict[int, int] | None = None

    def trace(self, position: int) -> tuple[list[int], object]:
        """The positions from a root. With them, a key on the way that only its own container's values keep alive."""
        walk = self._walk
        path = walk.path_to(position)[:_LONGEST_PATH]
        followed: set[int] = set()
        while (key := self._key_on(path)) is not None:
            if key in followed:
                return path, walk.objects[key]
            # A key that was there all along does not explain growth within its value.
            if not self._is_new(walk.objects[key]):
                break
            followed.add(key)
            to_key = walk.path_to(key)[:_LONGEST_PATH]
            if to_key[0] >= self._rootless_from:
                break
            path = to_key
        return path, None

    def _key_on(self, path: list[int]) -> int | None:
        objects = self._walk.objects
        for container, part in zip(path, path[1:]):
            key = self._keys.get(id(objects[container]), {}).get(id(objects[part]))
            if key is None:
                continue
            if self._positions is None:
                self._positions = self._walk.positions_of(
                    {key for keys in self._keys.values() for key in keys.values()}
                )
            if key in self._positions:
                return self._positions[key]
        return None


def _keys_in_table(table: dict[object, object]) -> dict[int, int]:
    entries = [(reference, value) for reference, value in table.items() if type(reference) is ref]
    return {id(part): id(reference()) for reference, value in entries for part in (reference, value)}


def _keys_in_cache(cache: object) -> dict[int, int]:
    """JAX's cache lists each weak key, and after it the arguments and results that belong to it."""
    keys, key = {}, 0
    for part in get_referents(cache):
        if type(part) is ref:
            key = id(part())
        keys[id(part)] = key
    return keys
