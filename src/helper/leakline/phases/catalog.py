from __future__ import annotations

import sys
from _weakref import ref
from functools import partial
from os.path import basename, join, normcase, realpath
from types import CodeType

from ..source.source_files import SourceFiles
from ..source.source_outline import end_of_block, text_at
from .bytecode import Bytecode
from .loop import CodeLoops, Loop

_IS_FUNCTION = 0x2  # CO_NEWLOCALS


def runs_tests(code: CodeType) -> bool:
    """pytest's loop is the one library loop that is counted: a suite has none of its own, and leaks per test."""
    return code.co_name == "pytest_runtestloop" and code.co_filename.endswith(join("_pytest", "main.py"))


class LoopCatalog:
    """The loops of the user's code objects. It keeps no code object alive: programs make and drop them."""

    def __init__(self, files: SourceFiles, step: tuple[str, int] | None) -> None:
        self._files = files
        self._step = step and (normcase(realpath(step[0])), step[1])
        self._step_names = {normcase(basename(path)) for path in (step[0], realpath(step[0]))} if step else set()
        self._references: dict[int, object] = {}
        self._source: tuple[str, list[bytes]] = ("", [])
        self.by_code_id: dict[int, CodeLoops] = {}
        self.loops: dict[tuple[str, int, str], Loop] = {}
        #: The functions and classes that the user's code defines, before Python 3.12.
        self.defined_names: set[str] = set()

    def step_is_function(self) -> bool:
        return self._step is not None and text_at(self._files.lines(self._step[0]), self._step[1]).startswith(
            (b"def ", b"async def ", b"@")
        )

    def of(self, code: CodeType) -> CodeLoops | None:
        """None for a library's code."""
        known = self.by_code_id.get(id(code))
        if known is not None:
            return known
        is_user, step_line = self._files.is_user(code.co_filename), self._step_line_in(code.co_filename)
        if not is_user and step_line is None and not runs_tests(code):
            return None
        key, found = id(code), self._read(code, is_user, step_line)
        # The callback is a C function, so it runs no Python code wherever the code object happens to die.
        self._references[key] = ref(code, partial(self.by_code_id.pop, key))
        self.by_code_id[key] = found
        if len(self._references) > 2 * len(self.by_code_id) + 1000:
            self._references = {key: self._references[key] for key in list(self.by_code_id)}
        return found

    def _step_line_in(self, file: str) -> int | None:
        if self._step is None or normcase(basename(file)) not in self._step_names:
            return None
        return self._step[1] if normcase(realpath(self._files.absolute(file))) == self._step[0] else None

    def _lines(self, file: str) -> list[bytes]:
        if self._source[0] != file:
            self._source = (file, self._files.lines(file))
        return self._source[1]

    def _read(self, code: CodeType, is_user: bool, step_line: int | None) -> CodeLoops:
        result, bytecode = CodeLoops(), Bytecode(code)
        for found in bytecode.loops(lambda: self._lines(code.co_filename)):
            chosen = found.line == step_line and not any(loop.chosen for loop in result.loops)
            kind = "tests" if runs_tests(code) and not chosen else found.kind
            if not is_user and not chosen and kind != "tests":
                continue
            loop = result.by_target[found.target] = self._loop(code, found.line, found.end_line, kind)
            loop.tests_at_end |= found.tests_at_end
            loop.chosen |= chosen and (found.kind == "statement" or not self._starts_statement_loop(code, found.line))
            if loop not in result.loops:
                result.loops.append(loop)
        if step_line is not None and code.co_flags & _IS_FUNCTION and not code.co_name.startswith("<"):
            result.step = self._step_function(code, step_line)
        if sys.version_info < (3, 12):
            result.names_by_line = bytecode.names_by_line()
            self._collect_names(code)
        return result

    def _starts_statement_loop(self, code: CodeType, line: int) -> bool:
        return text_at(self._lines(code.co_filename), line).startswith((b"for ", b"async for ", b"while "))

    def _step_function(self, code: CodeType, step_line: int) -> Loop | None:
        lines = self._lines(code.co_filename)
        # A decorated function's code starts at its first decorator.
        candidates = range(code.co_firstlineno, len(lines) + 1)
        header = next((line for line in candidates if text_at(lines, line).startswith((b"def ", b"async def "))), 0)
        if not code.co_firstlineno <= step_line <= header:
            return None
        loop = self._loop(code, header, end_of_block(lines, header), "function")
        loop.chosen = True
        return loop

    def _loop(self, code: CodeType, line: int, end_line: int, kind: str) -> Loop:
        file = self._files.absolute(code.co_filename)
        return self.loops.setdefault(
            (file, line, kind), Loop(len(self.loops), file, line, end_line, code.co_name, kind)
        )

    def _collect_names(self, code: CodeType) -> None:
        for constant in code.co_consts:
            if type(constant) is CodeType:
                self.defined_names.add(constant.co_name)
                self._collect_names(constant)
