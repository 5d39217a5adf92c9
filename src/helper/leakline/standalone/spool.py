"""The folder that the program's processes write to. runner/processes/spool.ts says how it stays private."""

from __future__ import annotations

import errno
import os
import shutil
import sys
import tempfile
import uuid
from pathlib import Path


def describe_fault(number: int) -> str:
    """For the errno of a write to the spool. The disk that is full may not be the run file's."""
    is_full = errno.errorcode.get(number) in ("ENOSPC", "EDQUOT")
    return os.strerror(number) + (f" ({tempfile.gettempdir()})" if is_full else "")


class Spool:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="leakline-"), uuid.uuid4().hex)
        self.folder.mkdir()
        self.folder.chmod(0o1733)
        # Only root's programs can become another user.
        if sys.platform != "win32" and os.geteuid() == 0:
            self.folder.parent.chmod(0o711)

    def main_pids(self) -> set[int]:
        """The Pythons so far that no other Python started."""
        return {int(mark.stem) for mark in self.folder.glob("*.main")}

    def failure(self) -> str | None:
        """Why some process's records are not getting out."""
        for mark in self.folder.glob("*.*.failure"):
            pid, code, _ = mark.name.split(".", 2)
            number = getattr(errno, code, None)
            return describe_fault(number) if number else f"Leakline's helper met {code} in process {pid}"
        return None

    def close(self) -> None:
        shutil.rmtree(self.folder.parent, ignore_errors=True)
