from __future__ import annotations

import sys

from ..engines.tracer_support import TracerUnavailable, require_known_interpreter
from .catalog import named_files
from .interface import Counters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..source.source_files import SourceFiles


def choose_counters(files: SourceFiles, step: tuple[str, int] | None, starts_late: bool = False) -> Counters:
    """The tracer's, under either engine, wherever its library loads."""
    try:
        require_known_interpreter()
        # Not at the top, since it needs ctypes.
        from .counters import NativeCounters

        return NativeCounters(files.rules(named_files(step)), starts_late)
    except TracerUnavailable:
        if sys.version_info < (3, 12):
            return Counters()
        from .python_counters import PythonCounters

        return PythonCounters(files.is_user, tuple(named_files(step)))
