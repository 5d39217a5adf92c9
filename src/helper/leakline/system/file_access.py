"""File access that holds no descriptor open, and that the program's mocks of `open` cannot reach."""

from __future__ import annotations

import os
import sys
from os import close, read, write
from os import open as open_descriptor

_FLAGS = getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    from _winapi import OPEN_EXISTING, CreateFile
    from msvcrt import open_osfhandle

    def _open_to_append(path: str) -> int:
        # The C runtime's O_APPEND seeks and then writes, so two processes could overwrite each other.
        append_data_only, share_all = 0x00100084, 7
        return open_osfhandle(CreateFile(path, append_data_only, share_all, 0, OPEN_EXISTING, 0, 0), os.O_NOINHERIT)

else:

    def _open_to_append(path: str) -> int:
        return open_descriptor(path, os.O_WRONLY | os.O_APPEND)


def read_file(path: str) -> bytes | None:
    try:
        descriptor = open_descriptor(path, os.O_RDONLY | _FLAGS)
    except (OSError, ValueError):
        return None
    try:
        return b"".join(iter(lambda: read(descriptor, 1 << 16), b""))
    except OSError:
        return None
    finally:
        close(descriptor)


def append_to_file(path: str, data: bytearray) -> None:
    """After an error, `data` holds what was not written."""
    _write_and_close(_open_to_append(path), data)


def create_private_file(path: str, data: bytes) -> None:
    """It must be new, so that a link left in its place leads nowhere."""
    _write_and_close(open_descriptor(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _FLAGS, 0o600), bytearray(data))


def _write_and_close(descriptor: int, data: bytearray) -> None:
    try:
        while data:
            del data[: write(descriptor, data)]
    finally:
        close(descriptor)
