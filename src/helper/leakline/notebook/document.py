"""The notebook as its front end has it. A kernel is told only each cell's text and id."""

from __future__ import annotations

from json import loads
from os import stat

from ..system.file_access import read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: A saved notebook has its outputs too, and is read into the kernel's own memory.
_MOST_BYTES = 64 << 20


class Cell:
    def __init__(self, key: str, file: str | None, number: int, text: str) -> None:
        #: The same however the cell is edited or moved during the recording.
        self.key = key
        #: With no file, the number is an execution count.
        self.file, self.number, self.text = file, number, text
        #: The notebook format's id, which outlasts the recording, and the one by which the front end runs it.
        self.id: str | None = None
        self.handle: str | None = None
        self.execution_count: int | None = None
        #: Whether its failure ends the program.
        self.must_succeed = False
        #: For a `# %%` cell: the line of the script at which `text` begins, and the checksum of the whole script.
        self.in_script: tuple[int, int] | None = None


class Document:
    def __init__(self, copy: str | None, file: str | None) -> None:
        """`copy` is in the notebook format: `file` itself, or what a launcher keeps up to date in its place."""
        self._copy, self._file = copy, file
        self._read_at: tuple[int, int, int] | None = None
        self._cells: list[Cell] = []

    def cells(self) -> list[Cell]:
        """Those of code. A copy that cannot be read leaves them as they were."""
        try:
            facts = stat(self._copy or "")
            version = facts.st_ino, facts.st_mtime_ns, facts.st_size
            if version != self._read_at and facts.st_size <= _MOST_BYTES:
                self._read_at = version
                listed = enumerate(loads(read_file(self._copy or "") or b"")["cells"], 1)
                self._cells = [self._cell_of(each, number) for number, each in listed if each["cell_type"] == "code"]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        return self._cells

    def find(self, text: str, handle: str | None, execution_count: int) -> Cell:
        """The cell that is run with this text. Old kernels give no handle, and a cell may not have been saved yet."""
        cells = self.cells()
        found = next((cell for cell in cells if handle is not None and cell.handle == handle), None)
        found = found or next((cell for cell in cells if handle is None and cell.text == text), None)
        return found or Cell(handle or f"text {hash(text.rstrip())}", None, execution_count, text)

    def _cell_of(self, fields: dict[str, Any], number: int) -> Cell:
        added = fields.get("leakline", {})
        handle = added.get("handle") or fields.get("id")
        key = added.get("key") or handle or f"number {number}"
        cell = Cell(key, added.get("file", self._file), added.get("number", number), "".join(fields["source"]))
        cell.id, cell.handle, cell.execution_count = fields.get("id"), handle, fields.get("execution_count")
        cell.must_succeed = added.get("mustSucceed", False)
        if "line" in added:
            cell.in_script = added["line"], added["checksum"]
        return cell
