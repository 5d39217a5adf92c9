"""An object that is older than any code of the program, so that every `gc.freeze()` takes it."""

from __future__ import annotations

WITNESS: list[object] = []
