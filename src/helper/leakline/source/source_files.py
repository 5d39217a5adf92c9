from __future__ import annotations

import os
import site
import sys
from binascii import crc32
from os import getcwd, stat
from os.path import dirname, isabs, join, normcase, normpath, realpath
from stat import S_ISREG

from ..system.file_access import read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Tuple

    #: As in src/tracer/counters/functions.h: a text, where in a path it must stand, and whether the file is the user's.
    FileRule = Tuple[str, int, bool]

_AT_START, _ANYWHERE, _AT_END = -1, 0, 1
_HELPER_FOLDER = dirname(dirname(dirname(__file__)))
_OWN_FOLDERS = tuple(join(_HELPER_FOLDER, name, "") for name in ("leakline", "boot"))
_LIBRARY_FOLDER_NAMES = tuple(os.sep + name + os.sep for name in ("site-packages", "dist-packages", "__pypackages__"))
_MAX_REMEMBERED = 20_000
#: Stands for the file of a notebook's variables and classes, which is all its cells together.
NOTEBOOK = "<notebook>"


class SourceFiles:
    """Tells the user's files from libraries and from the helper."""

    def __init__(self, own_packages: Iterable[str] = ()) -> None:
        """`own_packages` are installed ones that count as the user's, by the name that imports them."""
        self._own_packages = tuple(
            folder + name.replace("-", "_").replace(".", os.sep) + ending
            for name in own_packages
            for folder in _LIBRARY_FOLDER_NAMES
            for ending in (os.sep, ".py")
        )
        roots = [dirname(os.__file__), dirname(sys.executable or os.__file__)]
        roots += [site.USER_SITE] if site.USER_SITE else []
        # Python on Windows lies at the top of its installation, which may well be the user's project.
        if sys.platform == "win32":
            roots[1] = join(sys.prefix, "Scripts")
        self._roots_as_written = {form(root) + os.sep for root in roots for form in (normpath, realpath)}
        self._library_roots = tuple(set(map(normcase, self._roots_as_written)))
        self._start_folder = _current_folder()
        self._is_user: dict[str, bool] = {}
        #: The code of cells, by the file names that it is compiled under. No such files exist.
        self._cells: dict[str, bytes] = {}
        #: Those names that make up the notebook as it now stands, in its order.
        self.notebook: list[str] = []

    def add_cell(self, name: str, code: bytes) -> None:
        self._cells[name] = code
        self._is_user.update({name: True, NOTEBOOK: True})

    def text(self, path: str) -> bytes | None:
        if path in self._cells:
            return self._cells[path]
        return None if path.startswith("<") else read_file(self.absolute(path))

    def absolute(self, path: str) -> str:
        """Before 3.9 the script's own path is relative to the folder that the program started in."""
        if path.startswith("<") or not path or path in self._cells:
            return path
        return normpath(path if isabs(path) else join(self._start_folder, path))

    def is_own(self, path: str) -> bool:
        return path.startswith(_OWN_FOLDERS)

    def is_user(self, path: str) -> bool:
        known = self._is_user.get(path)
        if known is None:
            if len(self._is_user) > _MAX_REMEMBERED:
                self._is_user.clear()
            known = self._is_user[path] = self._judge(path)
        return known

    def _judge(self, path: str) -> bool:
        if path in self._cells or (path == NOTEBOOK and self._cells):
            return True
        if path.startswith("<") or self.is_own(path):
            return False
        if any(package in path for package in self._own_packages):
            return True
        # Most paths are a library's, and tidying each takes far longer than this.
        if ".." not in path and self._is_library(path):
            return False
        full = normcase(self.absolute(path))
        # Templates and Cython modules give names of files that do not exist.
        return not self._is_library(full) and _is_file(full)

    def _is_library(self, path: str) -> bool:
        return path.startswith(self._library_roots) or any(name in path for name in _LIBRARY_FOLDER_NAMES)

    def rules(self, named_endings: Iterable[str]) -> list[FileRule]:
        """For the counters, which judge by the path's text alone. What they take for the user's, `is_user` may not."""
        return [
            *((ending, _AT_END, False) for ending in named_endings),
            *((start, _AT_START, False) for start in ("<", *_OWN_FOLDERS)),
            *((package, _ANYWHERE, True) for package in self._own_packages),
            *((root, _AT_START, False) for root in self._roots_as_written),
            *((name, _ANYWHERE, False) for name in _LIBRARY_FOLDER_NAMES),
        ]

    def describe(self, path: str) -> tuple[str, bool, int | None, list[int]]:
        """For the run file: the path, whether it is the user's, and then its checksum and its lines marked expected."""
        content = self.text(path) if self.is_user(path) else None
        if content is None:
            return self.absolute(path), self.is_user(path), None, []
        return self.absolute(path), True, checksum_of(content), expected_lines(content)

    def lines(self, path: str) -> list[bytes]:
        content = self.text(path)
        return content.lstrip(b"\xef\xbb\xbf").splitlines() if content else []


def checksum_of(content: bytes) -> int:
    return crc32(content.replace(b"\r", b""))


def expected_lines(content: bytes) -> list[int]:
    lines = content.splitlines() if b"leakline" in content else []
    return [number for number, line in enumerate(lines, 1) if _is_marked_expected(line)]


def _is_marked_expected(line: bytes) -> bool:
    """Whether it has a `# leakline: expected` comment. `re` would slow every process's start."""
    for comment in line.split(b"#")[1:]:
        tool, _, wish = (part.strip() for part in comment.partition(b":"))
        if tool == b"leakline" and wish.startswith(b"expected") and not wish[8:9].isalnum():
            return True
    return False


def _is_file(path: str) -> bool:
    try:
        return S_ISREG(stat(path).st_mode)
    except PermissionError:
        return True  # As after `setuid`, when the program's own folder is closed to it.
    except (OSError, ValueError):
        return False


def _current_folder() -> str:
    try:
        return getcwd()
    except OSError:
        return ""
