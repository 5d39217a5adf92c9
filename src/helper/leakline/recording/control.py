from __future__ import annotations

import os
import sys
from _thread import allocate_lock
from os import getpid, listdir, lstat, mkdir, unlink
from os.path import join
from stat import S_IRWXG, S_IRWXO, S_ISDIR

from ..config import Config
from ..json_text import decode_json, encode_json
from ..system.file_access import read_file, replace_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class Control:
    """Answers the launcher through files in a private folder, so the program holds no descriptor of ours."""

    def __init__(self, config: Config) -> None:
        self.handlers: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {}
        self._config = config
        self.restart_after_fork()

    def restart_after_fork(self) -> None:
        self._folder = self._config.control_folder
        self._prefix = f"{getpid()}."
        self._event_count = 0
        self._event_lock = allocate_lock()

    def serve(self) -> None:
        """Answers the requests that are waiting."""
        if self._folder is None:
            return
        try:
            names = [
                name for name in listdir(self._folder) if name.startswith(self._prefix) and name.endswith(".request")
            ]
        except PermissionError:
            self._move_to_own_folder()
            return
        except OSError:
            return
        for name in sorted(names, key=lambda name: (len(name), name)):
            path = join(self._folder, name)
            text = read_file(path)
            try:
                unlink(path)
            except OSError:
                continue  # Another thread has taken it.
            self._send(name[: -len("request")] + "reply", self._answer(text or b""))

    def emit(self, event: dict[str, Any]) -> None:
        with self._event_lock:
            self._event_count += 1
            self._send(f"{self._prefix}{self._event_count}.event", event)

    def _move_to_own_folder(self) -> None:
        """After `setuid`. Only the new user and the launcher, which is root, can enter it."""
        if self._config.spool_folder is None:
            return
        folder = join(self._config.spool_folder, str(getpid()))
        try:
            mkdir(folder, 0o700)
        except OSError:
            return
        self._folder = folder

    def _answer(self, text: bytes) -> dict[str, Any]:
        if not _is_private(self._folder or ""):
            return {"error": f"Other accounts can reach {self._folder}, so the program takes no orders from there."}
        try:
            request = decode_json(text.decode())
            handler = self.handlers.get(request["command"])
            if handler is None:
                return {"error": f"The helper has no command named {request['command']}."}
            return {"result": handler(request)}
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}

    def _send(self, name: str, message: dict[str, Any]) -> None:
        if self._folder is None:
            return
        try:
            replace_file(join(self._folder, name), encode_json(message).encode("ascii"))
        except OSError:
            pass  # The launcher has gone and taken its folder along.


def _is_private(folder: str) -> bool:
    """Whoever can write to the control folder can run code here, and anyone may take its name once it is gone."""
    try:
        status = lstat(folder)
    except OSError:
        return False
    if sys.platform == "win32":
        return True  # It lies in the user's own temporary folder, and has that folder's access list.
    is_ours = status.st_uid in (os.getuid(), os.geteuid())
    return S_ISDIR(status.st_mode) and is_ours and not status.st_mode & (S_IRWXG | S_IRWXO)
