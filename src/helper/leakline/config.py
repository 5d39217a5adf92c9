"""What the launcher asks of the helper, passed as JSON in one environment variable."""

from __future__ import annotations

from os import environ, getpid, mkdir
from os.path import join

from .json_text import decode_json, encode_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VARIABLE = "LEAKLINE_CONFIG"


class Config:
    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        #: An absolute path. The launcher has written the header.
        self.run_file: str = fields["runFile"]
        #: "auto", "tracer" or "tracemalloc".
        self.engine: str = fields.get("engine", "auto")
        #: What `engines.self_check` said about the launcher's interpreter.
        self.self_check: dict[str, Any] = fields.get("selfCheck") or {}
        #: Under a command, the Python that `self_check` and `guppy` are about; any other probes itself. Else None.
        self.probed_for: str | None = fields.get("probedFor")
        step = fields.get("step")
        self.step: tuple[str, int] | None = (step["file"], step["line"]) if step else None
        #: Installed packages that count as the user's own code, by the name that imports them.
        self.own_packages: list[str] = fields.get("ownPackages") or []
        #: A folder that only the user can enter, for requests and their replies.
        self.control_folder: str | None = fields.get("controlFolder")
        #: The launcher's folder for the journal, which a process can reach even after it has changed its user.
        self.spool_folder: str | None = fields.get("spoolFolder")
        #: The launcher's process id.
        self.launcher_pid: int | None = fields.get("launcherPid")
        #: Whether the program must end when the launcher is gone.
        self.ends_with_launcher: bool = fields.get("endsWithLauncher", False)
        #: Whether the program was running before the recording, and outlasts it. Its environment is left as it is.
        self.is_guest: bool = fields.get("guest", False)
        #: Whether the processes that it forks are recorded too.
        self.follows_forks: bool = fields.get("followsForks", True)
        #: Where a guppy3 that passed its probe is: "" in the environment, else a folder. None for no guppy3.
        self.guppy: str | None = fields.get("guppy")
        #: For a notebook's kernel: the notebook's `file`, and a `copy` of its cells, each where it is known.
        self.notebook: dict[str, Any] | None = fields.get("notebook")
        #: The debugger's settings, or None when it is not attached.
        self.debugger: dict[str, Any] | None = fields.get("debugger")

    def changed(self, **fields: object) -> Config:
        """For this process and, through the environment, for those that it starts."""
        self._fields.update(fields)
        if not self.is_guest:
            environ[VARIABLE] = encode_json(self._fields)
        return Config(self._fields)

    def is_main_process(self) -> bool:
        """
        Whether no other recorded Python started this one. Its parent says nothing: that may be a terminal, a shell, a
        version manager's shim or, on Windows, a virtual environment's redirector.
        """
        if self.spool_folder is None:
            return True
        if "mainPid" not in self._fields:
            self.changed(mainPid=getpid())
            try:
                mkdir(join(self.spool_folder, f"{getpid()}.main"))
            except OSError:
                pass  # The launcher has ended, or runs on another host.
        return bool(self._fields["mainPid"] == getpid())

    @classmethod
    def parse(cls, text: str) -> Config:
        return cls(decode_json(text))
