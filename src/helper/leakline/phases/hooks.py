from __future__ import annotations

import sys

if sys.version_info >= (3, 12):
    from .monitoring_hooks import MonitoringHooks as Hooks
else:
    from .trace_hooks import TraceHooks as Hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .counter import LoopCounter


def create_hooks(counter: LoopCounter) -> Hooks:
    """What tells the counter of loop boundaries, and the debugger of lines, on this version of Python."""
    return Hooks(counter)
