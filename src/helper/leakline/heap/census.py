"""The whole heap by type."""

from __future__ import annotations

from .reading.objects import name_of_type, total_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from .walking.walk import Walk

    #: By the name of the type: count, bytes.
    Census = dict[str, tuple[int, int]]


def add_up(rows: Iterable[tuple[type, int, int]]) -> Census:
    census: Census = {}
    for kind, count, size in rows:
        name = name_of_type(kind)
        before = census.get(name, (0, 0))
        census[name] = (before[0] + count, before[1] + size)
    return census


def census_of(walk: Walk) -> Census:
    groups = [instances for instances in walk.instances.values() if instances.objects]
    return add_up((group.kind, len(group.objects), total_size(group.kind, group.objects)) for group in groups)


def largest(census: Census, rows: int) -> list[tuple[str, int, int]]:
    return sorted(((name, *figures) for name, figures in census.items()), key=lambda row: -row[2])[:rows]
