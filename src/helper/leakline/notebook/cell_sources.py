"""Gives each text of each cell a file name of its own, and records which lines of which cell that stands for."""

from __future__ import annotations

from os.path import splitext

from ..source.source_files import checksum_of, expected_lines
from .true_lines import lines_of, shifts_of, start_in, true_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..recording.records import CellRecord
    from ..source.source_files import SourceFiles
    from .document import Cell

#: Their bodies are Python, which they run in the notebook's own namespace.
_MAGICS_OF_PYTHON = ("%%time", "%%capture", "%%prun")
_EARLIER = -1


class Version:
    """One text of one cell."""

    def __init__(self, cell: Cell, text: str) -> None:
        self.cell, self.lines = cell, lines_of(text)
        self.checksum = checksum_of(_encoded(text))
        self.first_line = cell.in_script[0] + start_in(cell.text, text) if cell.in_script else 1
        self.last_line = self.first_line + len(self.lines) - 1
        #: The file names of its code, by the line of the magic that runs each. The whole cell's is at 0.
        self.names: dict[int, str] = {}


class CellSources:
    def __init__(
        self, files: SourceFiles, transform: Callable[[str], str], record: Callable[[CellRecord], None]
    ) -> None:
        """`transform` turns IPython's syntax into Python."""
        self._files, self._transform, self._record = files, transform, record
        self._versions: dict[tuple[str, str], Version] = {}
        self._by_name: dict[str, tuple[Version, list[int]]] = {}

    def knows(self, name: str) -> bool:
        return name in self._by_name

    def version_of(self, cell: Cell, text: str, name: Callable[[], str], code: str | None = None) -> Version:
        """It keeps IPython's `name` for it, unless a cell with the same text has that, or it is no path."""
        version = self._versions.get((cell.key, text))
        if version is None:
            version = self._versions[cell.key, text] = Version(cell, text)
            self._add(version, 0, name().strip("<>"), text, version.first_line, code)
            top = next((at for at, line in enumerate(version.lines) if line.strip()), 0)
            if version.lines[top].startswith(_MAGICS_OF_PYTHON):
                self._add_magic(version, version.first_line + top)
        return version

    def earlier(self, cell: Cell, text: str, name: str) -> Version:
        """One that was compiled under that name before the recording began."""
        version = self.version_of(cell, text, lambda: name)
        if not self.knows(name):
            self._add(version, _EARLIER, name, text, version.first_line)
        return version

    def name_for_magic(self, caller: str, line: int) -> str:
        """For the code that a magic compiles, when that line of a cell's code calls it."""
        version, shifts = self._by_name[caller]
        line = min(true_line(shifts, line), version.last_line)
        return version.names.get(line) or self._add_magic(version, line)

    def _add_magic(self, version: Version, line: int) -> str:
        at = line - version.first_line
        written, name = version.lines[at].strip(), f"{splitext(version.names[0])[0]}-line-{line}.py"
        if written.startswith("%%"):
            return self._add(version, line, name, "\n".join(version.lines[at + 1 :]), line + 1)
        return self._add(version, line, name, written.partition("%")[2].partition(" ")[2], line)

    def _add(self, version: Version, at: int, wanted: str, text: str, first_line: int, code: str | None = None) -> str:
        name, cell = wanted, version.cell
        if name in self._by_name:
            name = f"{splitext(name)[0]}-{len(self._by_name)}.py"
        code = self._python_of(text) if code is None else code
        shifts = shifts_of(text, code, first_line)
        version.names[at], self._by_name[name] = name, (version, shifts)
        self._files.add_cell(name, _encoded(code))
        marked = expected_lines(_encoded("\n".join(version.lines)))
        self._record(
            {
                "name": name,
                "key": cell.key,
                "id": cell.id,
                "file": cell.file,
                "number": cell.number,
                "version": version.checksum,
                "checksum": cell.in_script[1] if cell.in_script else version.checksum,
                "lines": (version.first_line, version.last_line),
                "shifts": shifts,
                "expected": [version.first_line + line - 1 for line in marked],
            }
        )
        return name

    def _python_of(self, text: str) -> str:
        try:
            return self._transform(text)
        except Exception:
            return text  # IPython tells the user, if the cell is ever run.


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")
