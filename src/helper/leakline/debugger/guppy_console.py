"""guppy's `hpy()` for the console, without the program coming to see guppy among its modules."""

from __future__ import annotations

import sys
from gc import collect

from ..heap.guppy_modules import load_guppy
from ..heap.reading.referents import is_safe_for_other_walkers
from .job import Refusal


class GuppyLoan:
    """guppy imports its parts as they are used, so it stays in `sys.modules` until the stop ends."""

    def __init__(self, folder: str | None) -> None:
        if not is_safe_for_other_walkers():
            raise Refusal("With asyncio imported, guppy can crash this version of Python. Use Python 3.12.8 or later.")
        modules = load_guppy(folder)
        if modules is None:
            raise Refusal(
                "hp needs guppy3, which this Python lacks. Install it with the command Leakline: Install guppy3."
            )
        self._modules = modules
        self._is_the_programs = "guppy" in sys.modules
        if not self._is_the_programs:
            sys.modules.update(modules)

    def hpy(self) -> object:
        return sys.modules["guppy"].hpy()

    def end(self) -> None:
        for name in list(sys.modules) if not self._is_the_programs else ():
            if type(name) is str and name.partition(".")[0] == "guppy":
                self._modules[name] = sys.modules.pop(name)
        # guppy's sets are in cycles. It has run a collection itself, so this one frees little else.
        collect()
