from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..engines.engine import Engine
    from ..engines.stack_table import StackTable
    from ..source.source_files import SourceFiles


class RecordingParts:
    """What the device ledgers need of the recording."""

    def __init__(
        self,
        engine: Engine,
        stacks: StackTable,
        files: SourceFiles,
        note: Callable[[str], None],
        is_on: Callable[[], bool],
    ) -> None:
        self.engine, self.stacks, self.files, self.note, self.is_on = engine, stacks, files, note, is_on
