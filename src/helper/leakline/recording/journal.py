"""Where a process's records go. runner/store/journal.ts is the launcher's side."""

from __future__ import annotations

from errno import errorcode
from os import getpid, mkdir, rename, rmdir, stat, unlink
from os.path import join

from ..config import Config
from ..system.file_access import append_to_file, read_file
from ..system.liveness import is_running


class Journal:
    """
    Appends to a file in the launcher's spool folder, which the launcher copies to the run file. So records outlive
    whatever happens to the run file, and the process needs no right to write it.
    """

    def __init__(self, config: Config) -> None:
        self._run_file = config.run_file
        self._launcher_pid = config.launcher_pid
        self._folder = config.spool_folder
        self._path = self._folder and join(self._folder, "journal")
        self._failure_mark: str | None = None
        #: In the order in which they are tried.
        self.paths = self._path or self._run_file, self._run_file

    def append(self, data: bytearray) -> None:
        """After an error, `data` holds what was not written, and the launcher hears of it until all gets out."""
        try:
            self._append(data)
        except OSError as error:
            self._failure_mark = self._failure_mark or self.mark_failure(error)
            raise
        mark, self._failure_mark = self._failure_mark, None
        try:
            if mark:
                rmdir(mark)
        except OSError:
            pass  # The launcher has gone and taken its folder along.

    def mark_failure(self, error: Exception) -> str | None:
        """By the name of an empty folder, which takes no descriptor and no write."""
        if self._folder is None:
            return None
        cause = errorcode.get(error.errno or 0) if isinstance(error, OSError) else None
        mark = join(self._folder, f"{getpid()}.{cause or type(error).__name__}.failure")
        try:
            mkdir(mark)
        except OSError:
            return None
        return mark

    def _append(self, data: bytearray) -> None:
        if self._path:
            try:
                append_to_file(self._path, data)
            except (FileNotFoundError, PermissionError):
                self._path = None  # The launcher has ended, or runs on another host.
            else:
                if self._launcher_pid is not None and not is_running(self._launcher_pid):
                    self._take_over(self._path)
                return
        append_to_file(self._run_file, data)

    def _take_over(self, path: str) -> None:
        """The launcher was killed. One process copies what it had left, and then all append to the run file."""
        taken = f"{path}.{getpid()}"
        try:
            copied = stat(self._run_file).st_size
            rename(path, taken)
            append_to_file(self._run_file, bytearray(read_file(taken, copied) or b""))
            unlink(taken)
        except OSError:
            pass  # Another process was first, or the journal is all that is left of the run.
