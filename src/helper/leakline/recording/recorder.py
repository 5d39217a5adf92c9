from __future__ import annotations

from _thread import RLock
from os import getpid
from time import monotonic, time

from ..config import Config
from ..engines.engine import Changes, Outlet
from ..json_text import encode_json
from ..source.source_files import SourceFiles
from .journal import Journal
from .known_stacks import KnownStacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .records import ProcessRecord, RecordSink

_MAX_UNWRITTEN_BYTES = 16 << 20


class Recorder:
    """Appends one process's records to the run file. docs/reference/run-file.md describes them."""

    def __init__(self, config: Config, files: SourceFiles, process: ProcessRecord) -> None:
        self._journal = Journal(config)
        self._files = files
        # The wall clock lines up several hosts, and the monotonic one keeps it from jumping.
        self._clock_offset = time() - monotonic()
        self.key = f"{getpid()}-{hash((process['host'], self._clock_offset)) & 0xFFFFFF:x}"
        self._queued: list[str] = []
        # Any thread may write, and a record must not overtake the one that defines its stacks.
        self._lock = RLock()
        self._file_ids: dict[str, int] = {}
        self._stacks = KnownStacks()
        self._notes: set[str] = set()
        self.queue("process", process)

    if TYPE_CHECKING:
        queue: RecordSink
        write: RecordSink
    else:

        def queue(self, kind: str, fields: dict[str, Any]) -> None:
            """The record goes out with the next `write`."""
            now = round(monotonic() + self._clock_offset, 5)
            line = encode_json({"type": kind, "p": self.key, "t": now, **fields})
            with self._lock:
                self._queued.append(line)

        def write(self, kind: str, fields: dict[str, Any]) -> None:
            self.queue(kind, fields)
            self.flush()

    def flush(self) -> None:
        with self._lock:
            if not self._queued:
                return
            # One write, so that processes do not interleave. The first newline ends a line that a kill cut short.
            unwritten = bytearray("\n".join(["", *self._queued, ""]), "ascii")
            try:
                self._journal.append(unwritten)
                self._queued = []
            except OSError:
                # The disk may be full for a moment only. Samples are differences, so each must get out, and only once.
                unfinished = sum(1 for line in unwritten.split(b"\n") if line)
                del self._queued[: len(self._queued) - unfinished]
                if sum(map(len, self._queued)) > _MAX_UNWRITTEN_BYTES:
                    self._queued = []
                    raise

    def outlet(self) -> Outlet:
        """Ask before any record but the first is queued. A reader passes over a second copy of that one."""
        opening = "".join(f"\n{line}\n" for line in self._queued)
        return Outlet(self._journal.paths, self.key, opening, self._files.absolute("."))

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self.write("note", {"text": text})

    def report_failure(self, error: Exception) -> None:
        """Tells the launcher that this process's recording ends early. It works where no record can be written."""
        self._journal.mark_failure(error)

    def define(self, changes: Changes) -> None:
        """Queues the frames and stacks that later records will refer to."""
        if not changes.frames and not changes.stacks:
            return
        new_files, frames = [], []
        for frame_id, path, line, function in changes.frames:
            file_id = self._file_ids.get(path)
            if file_id is None:
                file_id = self._file_ids[path] = len(self._file_ids)
                new_files.append((file_id, *self._files.describe(path)))
            frames.append((frame_id, file_id, line, function))
        self._stacks.add(changes)
        self.queue("stacks", {"files": new_files, "frames": frames, "stacks": changes.stacks})

    def forget_stacks(self) -> None:
        self._file_ids, self._stacks = {}, KnownStacks()

    def frames_of(self, stack: int) -> list[tuple[str, int, str]]:
        """File, line and function, innermost first."""
        return self._stacks.frames_of(stack)

    def is_import(self, stack: int) -> bool:
        return stack in self._stacks.imports

    def own_bytes(self) -> int:
        return self._stacks.own_bytes()
