"""Every record goes first to a journal in the spool folder, and from there to the run file."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
from io import FileIO
from pathlib import Path
from typing import Any, Callable

from . import run_file
from .run_file_copy import RunFileCopy
from .spool import Spool, describe_fault
from .user_error import UserError

#: While nothing is written. A cluster's file system pays for every look.
CHECK_INTERVAL_SECONDS = 1


class Journal:
    def __init__(self, path: Path, header: bytes, notify: Callable[[str], None]) -> None:
        """Starts the run file at `path`. `notify` hears of trouble at once."""
        with contextlib.ExitStack() as opened:
            try:
                self.spool = opened.enter_context(contextlib.closing(Spool()))
                self._file = opened.enter_context(FileIO(self.spool.folder / "journal", "a+"))
                os.chmod(self._file.name, 0o622)
                self._file.write(header)
            except OSError as error:
                raise UserError(
                    f"Cannot write temporary files: {error.strerror}; set TMPDIR to a folder of your own."
                ) from None
            run_file.create(path, header)
            self._opened = opened.pop_all()
        self._header = header
        self._own_bytes = len(header)
        self._notify = notify
        self._copy = RunFileCopy(path, self._file, header, len(header), notify)
        self._told: set[str] = set()
        self._checked_at = 0.0
        self._write_fault: str | None = None
        self._copy_fault: str | None = None

    def has_helpers_records(self) -> bool:
        """A helper in a sandbox or on another host cannot reach the journal, and appends to the run file."""
        direct = os.path.getsize(self._copy.path) if os.path.exists(self._copy.path) else 0
        return max(os.fstat(self._file.fileno()).st_size, direct) > self._own_bytes

    def append(self, records: list[dict[str, Any]]) -> None:
        self.append_lines(b"".join(map(run_file.encode, records)))

    def append_lines(self, lines: bytes) -> None:
        """The leading newline ends a line that a killed writer left. A full disk must not end the job."""
        unwritten = bytearray(lines and b"\n" + lines)
        try:
            while unwritten:
                written = self._file.write(unwritten)
                del unwritten[:written]
                self._own_bytes += written
                self._write_fault = None
        except OSError as error:
            self._write_fault = describe_fault(error.errno or 0)

    def poll(self) -> None:
        """Brings the run file up to date, and tells of any new fault."""
        if not self._copy.is_behind() and time.monotonic() < self._checked_at + CHECK_INTERVAL_SECONDS:
            return
        self._checked_at = time.monotonic()
        self._update_copy(last=False)
        fault = self.spool.failure() or self._write_fault or self._copy_fault
        if fault and fault not in self._told:
            self._told.add(fault)
            self._notify(f"The recording cannot be written: {fault}. The program goes on.")

    def finish(self, ending: dict[str, Any] | None, known_cause: str | None = None) -> Path:
        """Writes the `exit` record, if the ending is known. Tells of a failure, and gives where the run is."""
        with self._opened:
            lost = self.spool.failure() or self._write_fault or known_cause
            if ending is not None:
                self.append([{"type": "exit", "t": time.time(), **ending, **({"failure": lost} if lost else {})}])
            self._update_copy(last=True)
            # From here on, a process that outlives the program appends to the run file itself.
            with contextlib.suppress(OSError):
                os.unlink(self._file.name)
            self._update_copy(last=True)
            cause = lost or self._write_fault or self._copy_fault
            if cause:
                self._notify(f"The recording failed: {cause}; mend that and run again.")
            return (self._save_elsewhere() if self._copy_fault else None) or self._copy.path

    def _update_copy(self, last: bool) -> None:
        try:
            self._copy.update(last)
            self._copy_fault = None
        except OSError as error:
            self._copy_fault = f"{error.strerror} ({self._copy.path})"

    def _save_elsewhere(self) -> Path | None:
        path = None
        try:
            path = run_file.reserve(Path(tempfile.gettempdir()), self._copy.path)
            RunFileCopy(path, self._file, self._header, 0, self._notify).update(last=True)
        except OSError:
            if path is not None:
                path.unlink(missing_ok=True)
            return None
        self._notify(f"What was recorded is in {path}.")
        return path
