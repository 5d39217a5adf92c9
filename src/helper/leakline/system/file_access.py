"""File access that holds no descriptor open, and that the program's mocks of `open` cannot reach."""

from __future__ import annotations

import os
import sys
from os import close, getpid, lseek, read, replace, write
from os import open as open_descriptor

_FLAGS = getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    from _winapi import DuplicateHandle, GetCurrentProcess
    from msvcrt import get_osfhandle, open_osfhandle

    _APPEND_DATA_ONLY = 0x00100084

    def _open_to_append(path: str) -> int:
        # The C runtime's O_APPEND seeks and then writes, so two processes could overwrite each other. A handle that
        # may only append does not. `_winapi.CreateFile` would give one, but many versions garble paths beyond ASCII.
        descriptor, process = open_descriptor(path, os.O_RDWR), GetCurrentProcess()
        try:
            handle = DuplicateHandle(process, get_osfhandle(descriptor), process, _APPEND_DATA_ONLY, False)
        finally:
            close(descriptor)
        return open_osfhandle(handle, os.O_NOINHERIT)

else:

    def _open_to_append(path: str) -> int:
        return open_descriptor(path, os.O_WRONLY | os.O_APPEND)


def read_file(path: str, start: int = 0) -> bytes | None:
    try:
        descriptor = open_descriptor(path, os.O_RDONLY | _FLAGS)
    except (OSError, ValueError):
        return None
    try:
        if start:
            lseek(descriptor, start, os.SEEK_SET)
        return b"".join(iter(lambda: read(descriptor, 1 << 16), b""))
    except OSError:
        return None
    finally:
        close(descriptor)


def append_to_file(path: str, data: bytearray) -> None:
    """After an error, `data` holds what was not written."""
    _write_and_close(_open_to_append(path), data)


def replace_file(path: str, data: bytes) -> None:
    """It appears whole. The draft must be new, so that a link left in its place leads nowhere."""
    draft = f"{path}.{getpid()}.part"
    _write_and_close(open_descriptor(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _FLAGS, 0o644), bytearray(data))
    replace(draft, path)


def _write_and_close(descriptor: int, data: bytearray) -> None:
    try:
        while data:
            del data[: write(descriptor, data)]
    finally:
        close(descriptor)
