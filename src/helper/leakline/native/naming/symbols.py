"""Reads function names from a 64-bit, little-endian ELF file. The layouts are those of elf(5)."""

from __future__ import annotations

import mmap
import os
import struct
from bisect import bisect_left
from typing import Iterable, Iterator

_MAGIC = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<32xQQ6xHHHH")
_SECTION = struct.Struct("<4xI16xQQI")
_SYMBOL = struct.Struct("<IB3xQQ")
_SYMBOL_TABLES = (2, 11)
_FUNCTION = 2


def functions_at(path: str, fingerprint: int, offsets: Iterable[int]) -> dict[int, str] | None:
    """The mangled name for each offset that lies inside a function. None if this is not the file that was loaded."""
    try:
        with open(path, "rb", opener=_open_at_once) as file, mmap.mmap(
            file.fileno(), 0, access=mmap.ACCESS_READ
        ) as content:
            if content[: len(_MAGIC)] != _MAGIC or _fingerprint(content) != fingerprint:
                return None
            names: dict[int, list[str]] = {}
            for offset, name in _symbols_around(content, sorted(offsets)):
                names.setdefault(offset, []).append(name)
    except (OSError, ValueError, IndexError, OverflowError, struct.error):
        return None
    return {offset: min(aliases, key=_obscurity) for offset, aliases in names.items()}


def _open_at_once(path: str, flags: int) -> int:
    """A named pipe in the library's place would wait for a writer."""
    return os.open(path, flags | os.O_NONBLOCK)


def _fingerprint(content: mmap.mmap) -> int:
    """As in src/tracer/native/call_paths.c."""
    start, _, size, count, _, _ = _HEADER.unpack_from(content)
    value = 2166136261
    for byte in content[start : start + size * count]:
        value = (value ^ byte) * 16777619 & 0xFFFFFFFF
    return value


def _symbols_around(content: mmap.mmap, offsets: list[int]) -> Iterator[tuple[int, str]]:
    """A stripped function is left unnamed: the nearest name before it, which addr2line gives, is another's."""
    _, table, _, _, size, count = _HEADER.unpack_from(content)
    sections = [_SECTION.unpack_from(content, table + index * size) for index in range(count)]
    for kind, start, length, link in sections:
        if kind not in _SYMBOL_TABLES:
            continue
        for name, info, address, extent in _SYMBOL.iter_unpack(content[start : start + length]):
            at = bisect_left(offsets, address)
            while at < len(offsets) and offsets[at] < address + extent and info & 15 == _FUNCTION:
                text = sections[link][1] + name
                yield offsets[at], content[text : content.find(b"\0", text)].decode("utf-8", "replace")
                at += 1


def _obscurity(name: str) -> tuple[int, int, str]:
    """`strdup` is also `__strdup`."""
    return len(name) - len(name.lstrip("_")), len(name), name
