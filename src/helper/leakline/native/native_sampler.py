"""The tracer's watches. src/tracer/native/native_exports.c is the other side."""

from __future__ import annotations

from ctypes import (
    CFUNCTYPE,
    Structure,
    addressof,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    cast,
)
from os import fsdecode, readlink
from os.path import abspath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_NO_KEY = -1
_READY, _NOT_YET = 0, 1
_MOST_NUMBERS = 2 * 128


class _SeenLibrary(Structure):
    _fields_ = (("path", c_char_p), ("fingerprint", c_uint32), ("is_interpreter", c_bool))


class NativeSampler:
    capacity = 64

    def __init__(self, function: Callable[..., Any]) -> None:
        # This one releases the GIL.
        self._load_unwinder = cast(function("native_load_unwinder", c_int), CFUNCTYPE(c_int))
        self._assign = function("native_assign", None, c_size_t)
        #: Takes a bit for each watch that should sample, and nanoseconds.
        self.grant = function("native_grant", None, c_uint64, c_int64)
        self.thin = function("native_thin", None, c_size_t)
        #: Gives a bit for each watch whose survivors have changed.
        self.review = function("native_review", c_uint64)
        self._survivors = function("native_survivors", c_size_t, c_size_t, c_size_t)
        self._calls = function("native_calls", c_size_t, c_uint32, c_size_t)
        self._library = function("native_library", c_void_p, c_uint32)
        self._numbers = (c_int64 * _MOST_NUMBERS)()
        self._address = addressof(self._numbers)

    def load_unwinder(self) -> bool | None:
        """None when it must be tried again. Hold no lock that the program's threads may want."""
        state = self._load_unwinder()
        return None if state == _NOT_YET else bool(state == _READY)

    def assign(self, keys: list[int]) -> None:
        self._numbers[: self.capacity] = [*keys, *[_NO_KEY] * (self.capacity - len(keys))]
        self._assign(self._address)

    def survivors(self, watch: int) -> dict[int, int]:
        """Estimated bytes by path. Path 0 never leaves the interpreter."""
        numbers = self._numbers[: 2 * self._survivors(watch, self._address)]
        return dict(zip(numbers[0::2], numbers[1::2]))

    def calls(self, path: int) -> list[tuple[int, int]]:
        """Library and offset, innermost first. Library 0 is generated code."""
        numbers = self._numbers[: 2 * self._calls(path, self._address)]
        return list(zip(numbers[-2::-2], numbers[::-2]))

    def library(self, number: int) -> tuple[str, int, bool]:
        """Its path, its fingerprint, and whether it is the interpreter."""
        seen = _SeenLibrary.from_address(self._library(number))
        try:
            path = abspath(fsdecode(seen.path)) if seen.path else readlink("/proc/self/exe")
        except OSError:
            path = fsdecode(seen.path) or "python"
        return path, seen.fingerprint, seen.is_interpreter
