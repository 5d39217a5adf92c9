"""Ties the recording to an IPython shell, through its events and its compiler."""

from __future__ import annotations

import sys
from functools import partial
from os import sep

from .cell_runs import CellRuns
from .cell_sources import CellSources
from .compiler import innermost_among, intercept_names
from .document import Cell, Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Protocol

    from ..source.source_files import SourceFiles
    from .cell_runs import Recording as RecordingOfRuns

    class Recording(RecordingOfRuns, Protocol):
        def work(self, *steps: Callable[[], None]) -> None: ...

        def when_due(self, is_due: Callable[[], bool], step: Callable[[], None]) -> None:
            """Does the step once, on the helper's thread."""

        def fail(self, error: BaseException) -> None: ...


_KERNELS_FOLDERS = tuple(f"{sep}{name}{sep}" for name in ("IPython", "ipykernel"))


def running_shell() -> Any:
    """None outside IPython."""
    module = sys.modules.get("IPython.core.interactiveshell")
    return module.InteractiveShell.instance() if module and module.InteractiveShell.initialized() else None


def is_kernels_own(files: SourceFiles, frames: list[tuple[str, int, str]]) -> bool:
    """Whether a stack has nothing to do with the user's code. Its growth would make every name in a cell seem new."""
    paths = {path for path, _, function in frames if function != "run_closure"}
    return not any(map(files.is_user, paths)) and any(folder in path for path in paths for folder in _KERNELS_FOLDERS)


class Kernel:
    def __init__(self, shell: Any, settings: dict[str, Any], files: SourceFiles, recording: Recording) -> None:
        """`settings` are as `Config.notebook`."""
        self._shell, self._files, self._recording = shell, files, recording
        self._must_succeed = False
        self._document = Document(settings.get("copy"), settings.get("file"))
        transform = shell.input_transformer_manager.transform_cell
        self._sources = CellSources(files, transform, lambda cell: recording.write("cell", cell))
        self._runs = CellRuns(recording, self._read_notebook)
        self._usual_name: Callable[[str, str, int], str] = shell.compile.get_code_name
        #: Set between a front end's request to run a cell and that cell's compilation: its handle, if it has one.
        self._requested: tuple[str | None] | None = None
        self._events = {"pre_run_cell": self._before_cell, "post_run_cell": self._after_cell}

    def follow(self) -> None:
        self._recording.work(self._read_history, self._read_notebook)
        self._restore_compiler = intercept_names(self._shell.compile, self._name_cell, self._name_magic)
        for event, callback in self._events.items():
            self._shell.events.register(event, callback)

    def leave(self) -> None:
        self._restore_compiler()
        for event, callback in self._events.items():
            # Not in place: this may be another thread, and IPython may be going through the list.
            callbacks = self._shell.events.callbacks
            callbacks[event] = [each for each in callbacks[event] if each != callback]

    def settle(self) -> None:
        """Before the recording ends, or a summary is shown."""
        if self._runs.owes_walk:
            self._recording.work(self._runs.walk)

    def _read_history(self) -> None:
        """Functions that were defined before the recording began bear the names that IPython gave their cells."""
        history, cells = self._shell.history_manager, self._document.cells()
        counted = {cell.execution_count: cell for cell in cells}
        # IPython keeps each cell's code there, with no time of change.
        cached = [(name, entry) for name, entry in list(sys.modules["linecache"].cache.items()) if len(entry) == 4]
        names = {"".join(entry[2]).rstrip("\n"): name for name, entry in cached if entry[1] is None}
        for count, (kept, code) in enumerate(zip(history.input_hist_raw, history.input_hist_parsed)):
            if kept and code in names:
                # History drops the newlines at the end.
                alike = [each for each in cells if each.text.rstrip("\n") == kept]
                cell = counted.get(count) if counted.get(count) in alike or not alike else alike[0]
                cell = cell or Cell(f"text {hash(kept.rstrip())}", None, count, kept)
                self._runs.latest[cell.key] = self._sources.earlier(cell, cell.text if alike else kept, names[code])

    def _read_notebook(self) -> None:
        """A cell that has not run yet may be the one that reads what an earlier one loads."""
        latest = {cell.key: cell for cell in self._document.cells() if cell.text.strip() and not cell.in_script}
        versions = {
            key: self._sources.version_of(cell, cell.text, partial(self._usual_name, cell.text, cell.text, 0))
            for key, cell in latest.items()
        }
        # What ran is what holds the memory, though the cell may have been edited since.
        versions.update(self._runs.latest)
        self._files.notebook = [name for version in versions.values() for name in version.names.values()]

    def _before_cell(self, info: Any) -> None:
        # What leaves no history is an extension's own code, or a magic's.
        if not info.store_history:
            self._requested = None
            return
        # Not `info.cell_id`, which IPython 7 lacks.
        request = getattr(self._shell, "parent_header", None) or {}
        self._requested = ((request.get("metadata") or {}).get("cellId"),)

    def _name_cell(self, usual: str, text: str, code: str, count: int) -> str:
        requested, self._requested = self._requested, None
        if innermost_among(self._sources.knows):
            return self._name_magic(usual, only_whole_cells=True)
        names = [usual]

        def begin(handle: str | None) -> None:
            cell = self._document.find(text, handle, count)
            version = self._sources.version_of(cell, text, lambda: usual, code)
            names.append(version.names[0])
            self._must_succeed = cell.must_succeed
            self._runs.begin(version)
            self._files.notebook += (name for name in version.names.values() if name not in self._files.notebook)

        if requested is not None:
            self._recording.work(partial(begin, *requested))
        return names[-1]

    def _name_magic(self, usual: str, only_whole_cells: bool = False) -> str:
        names, caller = [usual], innermost_among(self._sources.knows)
        if caller is not None:
            magic = b"run_cell_magic(" if only_whole_cells else b"_magic("
            self._recording.work(lambda: names.extend(self._named_after(*caller, magic)))
        return names[-1]

    def _named_after(self, file: str, line: int, magic: bytes) -> list[str]:
        is_written_there = magic in b"".join(self._files.lines(file)[line - 1 : line])
        return [self._sources.name_for_magic(file, line)] if is_written_there else []

    def _after_cell(self, result: Any) -> None:
        if innermost_among(self._sources.knows):
            return  # A magic has run its body as a cell.
        errors = () if result is None else (result.error_before_exec, result.error_in_exec)
        error = next((each for each in errors if each is not None), None)
        self._recording.work(partial(self._runs.end, result is None or not result.success))
        if error is not None and self._must_succeed:
            self._recording.work(partial(self._recording.fail, error))
        self._must_succeed = False
        self._recording.when_due(self._runs.walk_is_due, self._runs.walk)
