"""The `%leakline` magic."""

from __future__ import annotations

import os
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from ...config import Config
from ...notebook.attach import follow_shell
from ...start import AlreadyRecorded, start_guest
from ...system.file_access import append_to_file
from .. import run_file
from ..probes import probe_settings
from ..user_error import UserError
from .summary import summary_of

_USAGE = "Write %leakline for the summary, %leakline stop, %leakline start [FILE], or %leakline tracemalloc [FILE]."


class Magic:
    def __init__(self, shell: Any, folder: Path) -> None:
        """`folder` is the unpacked archive."""
        self._shell, self._folder = shell, folder
        self._path: Path | None = None
        self._session: Any = None

    def leakline(self, line: str) -> None:
        """Says whether the cells that ran since `%load_ext leakline_ipython` leak, and what holds their memory.

        %leakline                     the summary so far
        %leakline stop                ends the recording, and shows the summary
        %leakline start [FILE]        begins another, in that run file
        %leakline tracemalloc [FILE]  the same where the tracer cannot run; it slows the kernel until that ends
        """
        word, _, name = line.strip().partition(" ")
        try:
            if word in ("start", "tracemalloc"):
                self._start(name.strip().strip("\"'") or None, "tracer" if word == "start" else word)
            elif word in ("", "stop") and not name:
                self._show(stops=word == "stop")
            else:
                raise UserError(_USAGE)
        except UserError as error:
            raise import_module("IPython.core.error").UsageError(str(error)) from None

    def stop(self) -> None:
        if self._session is not None and self._session.recording:
            self._session.finish()

    def _start(self, out: str | None, engine: str) -> None:
        self.stop()
        settings = probe_settings(self._folder, engine, is_guest=True)
        check = settings.get("selfCheck")
        if check and not check["ok"]:
            raise UserError(
                f"{check['reason']} `%leakline tracemalloc` records all the same, but the kernel then stays several "
                "times slower until it ends."
            )
        notebook = self._notebook()
        path = run_file.choose_path(out, Path(notebook or "notebook").stem + time.strftime("-%Y%m%d-%H%M%S"))
        release = (self._folder / "release").read_text(encoding="utf-8")
        run_file.create(path, run_file.header(release, notebook, None if notebook else "ipykernel", []))
        try:
            # guppy3 would give every instance a dict for good.
            session = start_guest(Config({**settings, "runFile": str(path), "guest": True, "guppy": None}))
        except AlreadyRecorded:
            path.unlink()
            raise UserError("Leakline is recording this kernel already; stop that recording first.") from None
        self._path, self._session = path, session
        self._kernel = follow_shell(session, {"file": notebook, "copy": notebook}, self._shell)
        session.stop_listeners.append(lambda: _record_exit(path))
        print(f"Leakline is recording into {path}. Run your cells, and then %leakline for the summary.")

    def _notebook(self) -> str | None:
        """Jupyter's server and VS Code each tell the kernel. Colab has no such file."""
        variables = self._shell.user_ns
        names = variables.get("__session__"), os.environ.get("JPY_SESSION_NAME"), variables.get("__vsc_ipynb_file__")
        paths = (os.path.abspath(each) for name in names if type(name) is str for each in (name, Path(name).name))
        return next((path for path in paths if path.endswith(".ipynb") and os.path.isfile(path)), None)

    def _show(self, stops: bool) -> None:
        if self._path is None:
            raise UserError("Nothing has been recorded; begin with %leakline start.")
        if stops:
            self.stop()
        elif self._session.recording:
            self._kernel.settle()
        import_module("IPython.display").display(summary_of(self._path, self._folder), raw=True)


def _record_exit(path: Path) -> None:
    try:
        append_to_file(str(path), bytearray(run_file.encode({"type": "exit", "t": time.time()})))
    except OSError:
        pass  # The file has been moved, and is whole without it.
