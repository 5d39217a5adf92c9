"""Reads block structure from indentation. Compiling the source again would repeat its warnings to the user."""

from __future__ import annotations

_NOT_A_STATEMENT = (b"#", b")", b"]", b"}")
_DEFINITIONS = (b"def ", b"async def ", b"class ")


def text_at(lines: list[bytes], line: int) -> bytes:
    return lines[line - 1].lstrip() if 0 < line <= len(lines) else b""


def _indent_at(lines: list[bytes], line: int) -> int | None:
    text = text_at(lines, line)
    return None if not text or text.startswith(_NOT_A_STATEMENT) else len(lines[line - 1]) - len(text)


def opener_of(lines: list[bytes], line: int) -> int | None:
    """The nearest line above that is indented less."""
    indent = _indent_at(lines, line)
    if indent is None and 0 < line <= len(lines):
        indent = len(lines[line - 1]) - len(text_at(lines, line))
    for above in range(line - 1, 0, -1) if indent else ():
        other = _indent_at(lines, above)
        if other is not None and indent is not None and other < indent:
            return above
    return None


def end_of_block(lines: list[bytes], header: int) -> int:
    indent, end = _indent_at(lines, header) or 0, header
    for below in range(header + 1, len(lines) + 1):
        other = _indent_at(lines, below)
        if other is not None and other <= indent:
            break
        if text_at(lines, below):
            end = below
    return end


def function_around(lines: list[bytes], line: int) -> str:
    """The name of the function or class whose body holds the line. Empty when the source is not to be had."""
    if not lines:
        return ""
    opener = opener_of(lines, line)
    while opener is not None:
        text = text_at(lines, opener)
        if text.startswith(_DEFINITIONS):
            name = text.replace(b"(", b":").replace(b"[", b":").partition(b":")[0].split()[-1]
            return name.decode("utf-8", "replace")
        opener = opener_of(lines, opener)
    return "<module>"
