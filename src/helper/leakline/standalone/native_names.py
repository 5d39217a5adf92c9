"""Starts the process that names native functions, once a recording has any. The twin of native-names.ts."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import time
from pathlib import Path

_NATIVE_RECORD = b'\n{"type":"native",'
_PIECE_BYTES = 1 << 20
_CHECK_INTERVAL_SECONDS = 0.2
_LAST_NAMES_SECONDS = 60


class NativeNames:
    def __init__(self, journal: Path, helper_folder: Path) -> None:
        self._journal, self._probe = journal, helper_folder / "probes" / "native_names.py"
        self._checked_bytes, self._checked_at = 0, time.monotonic()
        self._follower: subprocess.Popen[bytes] | None = None

    def poll(self) -> None:
        if time.monotonic() >= self._checked_at + _CHECK_INTERVAL_SECONDS:
            self._check()

    def finish(self) -> None:
        """Waits for the last names. Where naming fails, frames keep their library and offset."""
        self._check()
        if self._follower:
            with self._follower, contextlib.suppress(subprocess.TimeoutExpired):
                try:
                    self._follower.communicate(timeout=_LAST_NAMES_SECONDS)
                finally:
                    self._follower.kill()

    def _check(self) -> None:
        self._checked_at = time.monotonic()
        with contextlib.suppress(OSError):
            if sys.platform == "linux" and not self._follower and self._finds_native_record():
                self._follower = subprocess.Popen(
                    [sys.executable, "-B", "-S", str(self._probe), str(self._journal)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    # Out of reach of the Ctrl-C that ends the program.
                    start_new_session=True,
                )

    def _finds_native_record(self) -> bool:
        with open(self._journal, "rb") as journal:
            while True:
                journal.seek(max(0, self._checked_bytes - len(_NATIVE_RECORD)))
                piece = journal.read(_PIECE_BYTES)
                self._checked_bytes = journal.tell()
                if _NATIVE_RECORD in piece or len(piece) < _PIECE_BYTES:
                    return _NATIVE_RECORD in piece
