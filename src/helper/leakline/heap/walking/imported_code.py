"""Spares a walk the constants and bytecode of imported modules, which are many of a large program's objects.

They were made by the import and cannot change, so they lead to nothing that grows, unless imports are what grows.
"""

from __future__ import annotations

from itertools import compress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..subject import Subject


class CodeFilter:
    def __init__(self, subject: Subject, suspect_stacks: set[int]) -> None:
        self._stacks_of, self._is_import = subject.engine.stacks_of, subject.is_import
        #: Whether the code that a stack made is entered.
        self._is_entered: dict[int | None, bool] = dict.fromkeys([None, *suspect_stacks], True)

    def __call__(self, codes: list[object]) -> list[object]:
        stacks = self._stacks_of(codes)
        for stack in set(stacks).difference(self._is_entered):
            self._is_entered[stack] = stack is None or not self._is_import(stack)
        return list(compress(codes, map(self._is_entered.__getitem__, stacks)))
