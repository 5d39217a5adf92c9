"""Records a process that is already running, such as a Dask worker."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from ..config import VARIABLE, Config
from ..start import start_guest
from ..system.file_access import append_to_file
from .native_names import NativeNames
from .probes import probe_settings
from .run_file import encode
from .usage import UsageWatcher

#: Keeps one reply small enough not to stall a scheduler.
MAX_READ_BYTES = 8 * 1024 * 1024


class Attachment:
    """Writes records with no header, for whoever collects them to add to a run file."""

    def __init__(self, folder: Path, engine: str, step: dict[str, Any] | None) -> None:
        if VARIABLE in os.environ:
            raise RuntimeError("Leakline already records this worker, which it started; leave the plugin out.")
        path = folder / f"{uuid.uuid4().hex}.records"
        settings = probe_settings(folder, engine, is_guest=True)
        settings.update(runFile=str(path), step=step, guest=True)
        self.name = path.name
        self._path, self._names = path, NativeNames(path, folder / "helper")
        path.write_bytes(b"")
        self._watcher = UsageWatcher(os.getpid(), self._append, lambda: {os.getpid()})
        self._session = start_guest(Config(settings))
        self._session.pollers.append(self._watcher.poll)

    def read(self, offset: int) -> tuple[bytes, bool]:
        """Whole lines from the offset on, and whether they are all that there is."""
        with open(self._path, "rb") as file:
            file.seek(offset)
            text = file.read(MAX_READ_BYTES) + file.readline()
        return text[: text.rfind(b"\n") + 1], len(text) < MAX_READ_BYTES

    def finish(self) -> None:
        if self._session.recording:
            self._session.finish()
            self._watcher.flush()
            self._names.finish()

    def discard(self) -> None:
        self.finish()
        shutil.rmtree(self._path.parent, ignore_errors=True)

    def _append(self, records: list[dict[str, Any]]) -> None:
        with contextlib.suppress(OSError):
            append_to_file(str(self._path), bytearray(b"".join(map(encode, records))))
