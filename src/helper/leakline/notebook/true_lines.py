"""IPython rewrites a cell before it compiles it. This leads from the lines of that code back to the cell's own."""

from __future__ import annotations

_MAGIC = "get_ipython()."


def lines_of(text: str) -> list[str]:
    """As an editor counts them: `splitlines` would also break at a form feed."""
    return text.replace("\r\n", "\n").split("\n")


def shifts_of(text: str, code: str, first_line: int) -> list[int]:
    """In pairs: from which line of the code on to add how much. `text` begins at `first_line` of its cell or script."""
    written = lines_of(text)
    at = next((index for index, line in enumerate(written) if line.strip()), 0)
    shifts = [1, first_line + at - 1]
    for number, line in enumerate(lines_of(code), 1):
        shift = first_line + at - number
        if shift != shifts[-1]:
            shifts += number, shift
        # A magic that is continued with backslashes becomes one line.
        while _MAGIC in line and at < len(written) and _MAGIC not in written[at] and written[at].endswith("\\"):
            at += 1
        at += 1
    return shifts


def true_line(shifts: list[int], line: int) -> int:
    return line + [shift for start, shift in zip(shifts[0::2], shifts[1::2]) if start <= max(line, 1)][-1]


def start_in(original: str, text: str) -> int:
    """How many lines a front end has taken from the top of a `# %%` cell, such as that marker, to run `text`."""
    blank, first = next(((at, line.strip()) for at, line in enumerate(lines_of(text)) if line.strip()), (0, ""))
    return next((at for at, line in enumerate(lines_of(original)) if line.rstrip().endswith(first)), blank) - blank
