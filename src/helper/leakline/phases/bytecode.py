"""Finds loops as the backward jumps of a code object."""

from __future__ import annotations

from dis import Instruction, findlinestarts, get_instructions, hasjabs, hasjrel

from ..source.source_outline import end_of_block, opener_of, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Callable, Literal

_JUMPS = frozenset(hasjabs + hasjrel)
_FOR_OPERATIONS = ("FOR_ITER", "GET_ANEXT", "SETUP_FINALLY")
_FOR, _WHILE = (b"for ", b"for(", b"async for "), (b"while ", b"while(")
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


class FoundLoop:
    def __init__(self, kind: Literal["loop", "comprehension"], offsets: range, line: int, end_line: int) -> None:
        #: The offsets run from the target of its jumps to the last of them.
        self.kind, self.offsets, self.line, self.end_line = kind, offsets, line, end_line
        self.tests_at_end = False
        self.variable: str | None = None


class Bytecode:
    def __init__(self, code: CodeType) -> None:
        self._code = code
        self._instructions = list(get_instructions(code))
        self._index = {instruction.offset: at for at, instruction in enumerate(self._instructions)}
        starts, line = dict(findlinestarts(code)), code.co_firstlineno
        self._lines = []
        for instruction in self._instructions:
            line = starts.get(instruction.offset) or line
            self._lines.append(line)
        self.last_line = max(self._lines)

    def loops(self, read_source: Callable[[], list[bytes]]) -> list[FoundLoop]:
        jumps: dict[int, list[int]] = {}
        for at, instruction in enumerate(self._instructions):
            if _jumps_back(instruction):
                jumps.setdefault(self._index[instruction.argval], []).append(at)
        source = read_source() if jumps else []
        found, comprehension_end = [], -1
        final_tests: dict[int, int] = {}
        for target, origins in sorted(jumps.items()):
            if target < comprehension_end:
                continue  # The second `for` of a comprehension.
            if self._is_comprehension(target):
                comprehension_end = origins[-1]
                lines = self._lines[target : origins[0] + 1]
                found.append(FoundLoop("comprehension", self._offsets(target, origins), min(lines), max(lines)))
                continue
            for loop in self._statement(target, origins, source):
                # On 3.12 a handler at the end of a `while` body jumps back to the test, which then jumps back too.
                if target > final_tests.get(loop.line, -1):
                    found.append(loop)
                    final_tests[loop.line] = origins[-1] if loop.tests_at_end else -1
        return found

    def _operation(self, at: int) -> str:
        while self._instructions[at].opname == "EXTENDED_ARG":
            at += 1
        return self._instructions[at].opname

    def _is_comprehension(self, target: int) -> bool:
        if self._code.co_name in _COMPREHENSIONS:
            return True
        # Since 3.12 a comprehension is inlined, and swaps its result under its iterator first.
        before = [instruction.opname for instruction in self._instructions[max(0, target - 4) : target]]
        return "SWAP" in before and any(name in before for name in ("BUILD_LIST", "BUILD_SET", "BUILD_MAP"))

    def _statement(self, target: int, origins: list[int], source: list[bytes]) -> list[FoundLoop]:
        line, operation = self._lines[target], self._operation(target)
        is_for = operation in _FOR_OPERATIONS[:2] or (
            operation == "SETUP_FINALLY" and self._operation(target + 1) == "GET_ANEXT"
        )
        origin_lines = [self._lines[origin] for origin in origins]
        header = self._for_header(line, source) if is_for else self._while_header(target, origin_lines, source)
        if header is None:
            return []
        end_line = max(end_of_block(source, header), *origin_lines)
        loop = FoundLoop("loop", self._offsets(target, origins), header, end_line)
        loop.tests_at_end = not is_for and header != line and header in origin_lines
        # Such as `epoch`, by which the report can name an iteration.
        name = text_at(source, header).partition(b"for ")[2].partition(b" in ")[0].decode("utf-8", "replace")
        loop.variable = name if is_for and name.isidentifier() else None
        return [loop]

    def _offsets(self, target: int, origins: list[int]) -> range:
        return range(self._instructions[target].offset, self._instructions[origins[-1]].offset + 1)

    @staticmethod
    def _for_header(line: int, source: list[bytes]) -> int:
        opener = None if text_at(source, line).startswith(_FOR) else opener_of(source, line)
        return opener if opener and text_at(source, opener).startswith(_FOR) else line

    def _while_header(self, target: int, origin_lines: list[int], source: list[bytes]) -> int | None:
        """None where an exception handler, which 3.12 moves to the end of the code, jumps back into the middle."""
        line = self._lines[target]
        header: int | None = line
        while header is not None:
            is_around = all(header <= origin <= end_of_block(source, header) for origin in origin_lines)
            if text_at(source, header).startswith(_WHILE) and is_around:
                break
            header = opener_of(source, header)
        if header is None:
            return None
        end = end_of_block(source, header)
        body_has_begun = any(header < earlier <= end and earlier < line for earlier in self._lines[:target])
        condition_goes_on = not source[header - 1].partition(b"#")[0].rstrip().endswith(b":")
        return None if body_has_begun and not condition_goes_on else header


def _jumps_back(instruction: Instruction) -> bool:
    # The jumps that cannot be interrupted belong to `await` and to exception handlers, and
    # END_ASYNC_FOR names an earlier instruction without jumping to it.
    return (
        instruction.opcode in _JUMPS
        and instruction.argval <= instruction.offset
        and instruction.opname not in ("JUMP_BACKWARD_NO_INTERRUPT", "END_ASYNC_FOR")
    )
