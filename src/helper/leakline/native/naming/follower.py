"""Appends a `native-names` record to a growing run for the calls in its `native` records."""

from __future__ import annotations

import json
import os
import select
from functools import lru_cache
from typing import TYPE_CHECKING, BinaryIO, Iterator

from .demangling import demangle
from .packages import package_of
from .symbols import functions_at

if TYPE_CHECKING:
    from ...recording.records import NativeNamesLibraries

_RECORD_START = b'{"type":"native",'
_POLL_SECONDS = 0.5

_package_of = lru_cache(maxsize=None)(package_of)


def follow(path: str, ending: int) -> None:
    """Until the descriptor `ending` is closed at its other end, and once more after that."""
    seen: set[tuple[str, int, bool, int]] = set()
    with open(path, "rb") as journal, open(path, "ab", buffering=0) as output:
        is_last, wait = False, 0.0
        while not is_last:
            is_last, wait = bool(select.select([ending], [], [], wait)[0]), _POLL_SECONDS
            new = set(_new_calls(journal)) - seen
            seen |= new
            if new:
                record = {"type": "native-names", "libraries": list(_named_libraries(new))}
                output.write(f"\n{json.dumps(record, separators=(',', ':'))}\n".encode())


def _new_calls(journal: BinaryIO) -> Iterator[tuple[str, int, bool, int]]:
    """Each is a library's path, its fingerprint, whether it is the interpreter, and an offset."""
    for line in journal:
        if not line.endswith(b"\n"):
            journal.seek(-len(line), os.SEEK_CUR)
            return
        try:
            record = json.loads(line) if line.startswith(_RECORD_START) else {"stacks": ()}
        except ValueError:
            continue  # Its writer was killed.
        for calls in (path["calls"] for stack in record["stacks"] for path in stack["paths"]):
            for index, offset in zip(calls[0::2], calls[1::2]):
                if index >= 0:
                    path, fingerprint, is_interpreter = record["libraries"][index]
                    yield path, fingerprint, is_interpreter, offset


def _named_libraries(calls: set[tuple[str, int, bool, int]]) -> Iterator[NativeNamesLibraries]:
    offsets: dict[tuple[str, int, bool], list[int]] = {}
    for path, fingerprint, is_interpreter, offset in calls:
        offsets.setdefault((path, fingerprint, is_interpreter), []).append(offset)
    for (path, fingerprint, is_interpreter), wanted in offsets.items():
        symbols = functions_at(path, fingerprint, wanted)
        if symbols is not None:
            yield {
                "path": path,
                "fingerprint": fingerprint,
                "package": None if is_interpreter else _package_of(path),
                "functions": [(offset, demangle(symbol)) for offset, symbol in sorted(symbols.items())],
            }
