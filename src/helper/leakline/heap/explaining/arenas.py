"""Finds who owns an arena: a few large `malloc` blocks that a C library keeps behind structures of its own.

The owner is the program's object from which the fewest pointers lead to one of the blocks. Such a pointer may be no
address at all, so its target is read through the kernel, which answers with an error where a direct read would crash.
"""

from __future__ import annotations

import os
from os import close, lseek, read
from os import open as open_descriptor

from ..reading.objects import basic_size
from ..reading.raw_memory import WORD, words_at
from .buffers import has_native_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..budget import Budget
    from ..subject import Subject
    from ..walking.walk import Walk
    from .matching import Match

#: With more, some stale word would point to one of them by chance.
_BLOCKS_OF_AN_ARENA = range(3, 65)
_SMALLEST_ARENA = 1 << 20
#: A handle leads to the library's object, and that to its allocator, which has the newest block.
_MOST_HOPS, _WORDS_OF_A_STRUCTURE = 2, 16
_MOST_INSTANCES = 100
_ADDRESSES = range(1 << 16, 1 << 56, WORD)


def find_owners_of_arenas(subject: Subject, walk: Walk, matches: dict[int, Match], budget: Budget) -> None:
    missing = {
        stack
        for stack, match in matches.items()
        if not match.is_python and not match.objects
        if match.live_blocks in _BLOCKS_OF_AN_ARENA and match.live_bytes >= _SMALLEST_ARENA
    }
    if not missing:
        return
    try:
        memory = open_descriptor("/proc/self/mem", os.O_RDONLY)
    except OSError:
        return
    try:
        owners = _fields_of_handles(subject, walk)
        for _ in range(_MOST_HOPS):
            owners = {
                word: owner
                for address, owner in owners.items()
                if address in _ADDRESSES and not walk.has_object_at(address) and not budget.is_spent()
                for word in _structure_at(memory, address)
            }
            for address, stack in subject.engine.blocks_among(owners.keys(), missing).items():
                if stack in missing:
                    missing.remove(stack)
                    matches[stack].add_owner(owners[address], matches[stack].live_bytes)
    finally:
        close(memory)


def _fields_of_handles(subject: Subject, walk: Walk) -> dict[int, int]:
    """Each with the `id` of its object: one of an extension's, which the program made and an import did not."""
    fields: dict[int, int] = {}
    for instances in walk.instances.values():
        if len(instances.objects) <= _MOST_INSTANCES and has_native_fields(instances.kind):
            count = min(basic_size(instances.kind) // WORD - 2, _WORDS_OF_A_STRUCTURE)
            for obj in instances.objects:
                stack = subject.engine.stack_of(obj)
                if stack and not subject.is_import(stack):
                    fields.update(dict.fromkeys(words_at(id(obj) + 2 * WORD, count), id(obj)))
    return fields


def _structure_at(memory: int, address: int) -> list[int]:
    try:
        lseek(memory, address, os.SEEK_SET)
        content = read(memory, _WORDS_OF_A_STRUCTURE * WORD)
    except OSError:
        return []
    return memoryview(content).cast("P").tolist()
