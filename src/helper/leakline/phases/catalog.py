from __future__ import annotations

from os.path import basename, join, normcase, realpath

from ..source.source_outline import end_of_block, text_at
from .bytecode import Bytecode
from .interface import CALLS, RANK_DUE
from .phase import Phase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from ..source.source_files import SourceFiles
    from .interface import Counters

#: The function with which each runner runs one test. A suite has no loop of its own, and leaks per test.
_TEST_RUNNERS = {"pytest_runtest_protocol": join("_pytest", "runner.py"), "run": join("unittest", "case.py")}
_DEFINITIONS = (b"def ", b"async def ")
_HAS_FAST_LOCALS = 0x1


def named_files(step: tuple[str, int] | None) -> set[str]:
    """The ends of the paths in which even a library's function may be a phase."""
    return {*_TEST_RUNNERS.values(), *([basename(step[0]), basename(realpath(step[0]))] if step else [])}


class CodePhases:
    def __init__(self, calls: Phase | None, loops: list[Phase]) -> None:
        #: The loops are in the order of their bytecode, so an inner one follows the one around it.
        self.calls, self.loops = calls, loops


class Catalog:
    """Tells which phase a counter stands for. It reads a function once that is on a stack, and keeps no code alive."""

    def __init__(self, counters: Counters, files: SourceFiles, step: tuple[str, int] | None) -> None:
        self._counters, self._files = counters, files
        self._step = step and (normcase(realpath(step[0])), step[1])
        self._step_names = {normcase(basename(path)) for path in (step[0], realpath(step[0]))} if step else set()
        self._by_function: dict[int, CodePhases] = {}
        self._source: tuple[str, list[bytes]] = ("", [])
        self.by_counter: dict[int, Phase] = {}

    def of(self, code: CodeType) -> CodePhases | None:
        """None for a library's code."""
        calls = self._counters.counter_of(code, CALLS)
        if calls and calls not in self._by_function:
            try:
                self._by_function[calls] = CodePhases(self._read_calls(code, calls), self._read_loops(code))
            except (ValueError, LookupError):
                self._by_function[calls] = CodePhases(None, [])  # Bytecode that no compiler made.
        return self._by_function.get(calls)

    def has_counted(self, phase: Phase) -> bool:
        return any(self._counters.table[index].count for index in phase.counters)

    def _read_calls(self, code: CodeType, index: int) -> Phase | None:
        file, counter = code.co_filename, self._counters.table[index]
        runs_tests = file.endswith(_TEST_RUNNERS.get(code.co_name, "\0"))
        is_user, step_line = self._files.is_user(file), self._step_line_in(file)
        phase = None
        if code.co_flags & _HAS_FAST_LOCALS and (is_user or runs_tests or step_line):
            header, end = self._extent_of(code)
            is_chosen = code.co_firstlineno <= step_line <= header and not code.co_name.startswith("<")
            if is_user or runs_tests or is_chosen:
                phase = Phase("tests" if runs_tests else "calls", self._files.absolute(file), header, end, code.co_name)
                phase.is_chosen = is_chosen
                self._bind(phase, index)
        counter.counts_all_calls = phase is not None and (phase.is_chosen or runs_tests)
        counter.is_retired = phase is None and not is_user
        return phase

    def _extent_of(self, code: CodeType) -> tuple[int, int]:
        """A decorated function's code starts at its first decorator."""
        lines, first = self._lines(code.co_filename), code.co_firstlineno
        if not text_at(lines, first).startswith((b"@", *_DEFINITIONS)):
            return first, max(first, Bytecode(code).last_line)
        header = next((at for at in range(first, len(lines) + 1) if text_at(lines, at).startswith(_DEFINITIONS)), first)
        return header, end_of_block(lines, header)

    def _read_loops(self, code: CodeType) -> list[Phase]:
        file = code.co_filename
        is_user, step_line = self._files.is_user(file), self._step_line_in(file)
        if not is_user and not step_line:
            return []
        loops: dict[tuple[int, int], Phase] = {}
        for found in Bytecode(code).loops(lambda: self._lines(file)):
            is_chosen = found.line == step_line and (found.kind == "loop" or not self._starts_loop(file, found.line))
            if not is_user and not is_chosen:
                continue
            # A statement may have several targets, and in `finally` it is compiled more than once.
            key = found.line, 0 if found.kind == "loop" else found.offsets.start
            if key not in loops:
                loop = Phase(found.kind, self._files.absolute(file), found.line, found.end_line, code.co_name)
                loop.offsets, loop.variable, loop.is_chosen = found.offsets, found.variable, is_chosen
                loops[key] = loop
            loops[key].tests_at_end |= found.tests_at_end
            self._bind(loops[key], self._counters.counter_of(code, found.offsets.start))
        return list(loops.values())

    def _bind(self, phase: Phase, index: int) -> None:
        if index:
            phase.counters.append(index)
            self.by_counter[index] = phase
            if phase.is_chosen:
                # The phases before it may have spent the credit for snapshots.
                self._counters.table[index].rank = RANK_DUE

    def _starts_loop(self, file: str, line: int) -> bool:
        return text_at(self._lines(file), line).startswith((b"for ", b"async for ", b"while "))

    def _step_line_in(self, file: str) -> int:
        """0 if the step is in another file."""
        if self._step is None or normcase(basename(file)) not in self._step_names:
            return 0
        return self._step[1] if normcase(realpath(self._files.absolute(file))) == self._step[0] else 0

    def _lines(self, file: str) -> list[bytes]:
        if self._source[0] != file:
            self._source = (file, self._files.lines(file))
        return self._source[1]
