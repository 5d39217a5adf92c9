"""The exception that ended the program, read from where Python leaves it once it has printed the traceback."""

from __future__ import annotations

import sys
from errno import ENOMEM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any, Iterator, Literal

# PyTorch and JAX raise a general error, whose message alone says that memory ran out.
_HOST_PHRASES = ("DefaultCPUAllocator: ", "Out of memory allocating", "std::bad_alloc")
_DEVICE_PHRASES = (
    *(f"{device} out of memory" for device in ("CUDA", "CUDA error:", "HIP", "XPU", "MPS backend")),
    *(f"RESOURCE_EXHAUSTED: {what}" for what in ("Out of memory", "Failed to allocate", "Error allocating")),
)
_OUTERMOST_FUNCTIONS = ("<module>", "_run_module_as_main")
_LONGEST_CHAIN = 20


def uncaught_exception() -> BaseException | None:
    """Test runners and consoles leave theirs in the same place, but those have not passed the outermost frame."""
    error: BaseException | None = vars(sys).get("last_value")
    if not issubclass(type(error), BaseException) or sys.flags.inspect or "ps1" in vars(sys):
        return None
    outermost = next(steps_of(error), None)
    if outermost is None:
        return error if issubclass(type(error), SyntaxError) else None
    frame = outermost.tb_frame
    return error if frame.f_back is None and frame.f_code.co_name in _OUTERMOST_FUNCTIONS else None


def steps_of(error: BaseException | None) -> Iterator[TracebackType]:
    """Its traceback, outermost first."""
    step = _field(BaseException, "__traceback__", error)
    while step is not None:
        yield step
        step = step.tb_next


def places_of(error: BaseException) -> list[tuple[str, int, str]]:
    """File, line and function, outermost first. Code that does not compile has no frame."""
    places = [(s.tb_frame.f_code.co_filename, s.tb_lineno or 0, s.tb_frame.f_code.co_name) for s in steps_of(error)]
    if issubclass(type(error), SyntaxError):
        file, line = _field(SyntaxError, "filename", error), _field(SyntaxError, "lineno", error)
        if type(file) is str and type(line) is int:
            places.append((file, line, "<module>"))
    return places


def type_name(error: BaseException) -> str:
    """The first public one: NumPy's `_ArrayMemoryError` is a `MemoryError` to its users."""
    names = (_field(type, "__name__", kind) for kind in _field(type, "__mro__", type(error)))
    return next(name for name in names if not name.startswith("_"))  # type: ignore[no-any-return]


def exhausted_memory(error: BaseException) -> Literal["host", "device"] | None:
    """Whose memory ran out, if the error or one that it was raised from says so."""
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            break
        kind, arguments = type(link), _field(BaseException, "args", link)
        if issubclass(kind, MemoryError) or (issubclass(kind, OSError) and _field(OSError, "errno", link) == ENOMEM):
            return "host"
        if issubclass(kind, (RuntimeError, ValueError)) and arguments and type(arguments[0]) is str:
            if any(phrase in arguments[0] for phrase in _HOST_PHRASES):
                return "host"
            if any(phrase in arguments[0] for phrase in _DEVICE_PHRASES):
                return "device"
        link = _field(BaseException, "__cause__", link)
    return None


def _field(kind: type, name: str, instance: object) -> Any:
    """Past any property that a subclass has put in its place, so that none of the program's code runs."""
    return kind.__dict__[name].__get__(instance)
