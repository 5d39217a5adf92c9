"""Keeps the run file a copy of the journal, as runner/store/run-file-copy.ts does."""

from __future__ import annotations

import os
from io import FileIO
from pathlib import Path
from time import monotonic
from typing import Callable

from .run_file import reserve

PIECE_BYTES = 1 << 20
#: A file that came back at once would fail a program that is clearing the folder.
RETURN_DELAY_SECONDS = 2


class RunFileCopy:
    def __init__(self, path: Path, journal: FileIO, header: bytes, copied: int, notify: Callable[[str], None]) -> None:
        """The file holds the journal's first `copied` bytes, which begin with `header`."""
        self.path = path
        self._journal = journal
        self._header = header
        self._copied = copied
        self._notify = notify
        self._missing_since: float | None = None

    def is_behind(self) -> bool:
        return self._missing_since is None and self._copied < os.fstat(self._journal.fileno()).st_size

    def update(self, last: bool) -> None:
        """A missing folder is made only in the `last` update, since the program may be about to make it."""
        if not self.path.exists() and not self._may_return(last):
            return
        if last:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileIO(self.path, "a+") as file:
            file.seek(0)
            if self._header.startswith(file.read(len(self._header))):
                self._fill(file)
                return
        taken, self.path, self._copied = self.path, reserve(self.path.parent, self.path), 0
        self._notify(f"Something else has replaced the run file {taken}, so this run goes to {self.path}.")
        self.update(last)

    def _may_return(self, last: bool) -> bool:
        if self._missing_since is None:
            self._missing_since = monotonic()
            self._notify(f"The run file {self.path} was moved or removed. Nothing is lost: it will be written again.")
        return last or (monotonic() > self._missing_since + RETURN_DELAY_SECONDS and self.path.parent.exists())

    def _fill(self, file: FileIO) -> None:
        size = file.seek(0, os.SEEK_END)
        # One that was moved back holds a part already. A longer one holds records of processes with no journal.
        if self._missing_since is not None:
            self._missing_since, self._copied = None, size
        if size < self._copied:
            self._notify(f"The run file {self.path} was cut short. Nothing is lost: it is being written again.")
            self._copied = size
        while self.is_behind():
            self._journal.seek(self._copied)
            self._copied += file.write(self._journal.read(PIECE_BYTES))
