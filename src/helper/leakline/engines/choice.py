from __future__ import annotations

from _tracemalloc import is_tracing

from ..config import Config
from ..source.source_files import SourceFiles
from .engine import Engine
from .stack_table import StackTable
from .tracer_support import TracerUnavailable, interpreter_identity, require_known_interpreter


def choose_engine(config: Config, stacks: StackTable) -> tuple[Engine, str | None]:
    """The engine, not yet started, and why it is not the tracer where that was a fallback."""
    reason, files = None, SourceFiles(config.own_packages)
    if config.engine != "tracemalloc":
        try:
            return _checked_tracer(config, files), None
        except TracerUnavailable as error:
            # The program's own tracemalloc runs on whatever we do.
            if config.is_guest and config.engine == "tracer" and not is_tracing():
                raise
            reason = str(error)
    from .tracemalloc_engine import TracemallocEngine

    return TracemallocEngine(stacks, files), reason


def _checked_tracer(config: Config, files: SourceFiles) -> Engine:
    require_known_interpreter()
    check = config.self_check
    if not check.get("ok"):
        raise TracerUnavailable(check.get("reason") or "The tracer's self-check has not run on this interpreter.")
    if check.get("interpreter") != interpreter_identity():
        raise TracerUnavailable("This process runs another Python than the one on which the tracer was checked.")
    # Not at the top, since it needs ctypes.
    from .tracer_engine import TracerEngine

    return TracerEngine([text for text, _, is_user in files.rules(()) if is_user], config.is_guest)
