"""Has a shell's compiler ask for the file names of the code that it compiles."""

from __future__ import annotations

from sys import _getframe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

#: What `%time` calls its code, in whichever cell.
_TIMED = ("<timed exec>", "<timed eval>")


def intercept_names(
    compiler: Any, name_cell: Callable[[str, str, str, int], str], name_magic: Callable[[str], str]
) -> Callable[[], None]:
    """`name_cell` gets the usual name, the text, its code and its execution count. Gives the way to undo this."""
    usual: Any = type(compiler)

    # Python looks `__call__` up on the class alone.
    class Naming(usual):  # type: ignore[misc]
        def get_code_name(self, raw_code: str, code: str, number: int) -> str:
            return name_cell(usual.get_code_name(self, raw_code, code, number), raw_code, code, number)

        def __call__(self, source: object, filename: str, *rest: object, **options: object) -> Any:
            name = name_magic(filename) if filename in _TIMED else filename
            return usual.__call__(self, source, name, *rest, **options)

    def undo() -> None:
        if type(compiler) is Naming:
            compiler.__class__ = usual

    compiler.__class__ = Naming
    return undo


def innermost_among(is_wanted: Callable[[str], bool]) -> tuple[str, int] | None:
    """The file and line of this thread's innermost frame in such a file."""
    frame = _getframe().f_back
    while frame is not None and not is_wanted(frame.f_code.co_filename):
        frame = frame.f_back
    return None if frame is None else (frame.f_code.co_filename, frame.f_lineno or 1)
