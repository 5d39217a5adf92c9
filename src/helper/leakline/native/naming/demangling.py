"""From symbols to names as their authors wrote them, with the system's demanglers."""

from __future__ import annotations

import ctypes
import re
import subprocess
from functools import lru_cache
from typing import Any

#: The compiler's copies and parts of a function, and symbol versions.
_SUFFIX = re.compile(r"(\.(cold|constprop|isra|llvm|localalias|lto_priv|part)\b|@).*")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_RUST_CRATE_HASH = re.compile(r"\[[0-9a-f]{1,16}\](?=::)")
_RUST_ESCAPES = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}


def demangle(symbol: str) -> str:
    """The symbol itself where the system has no demangler for it."""
    name = _SUFFIX.sub("", symbol)
    if name.startswith("_Z"):
        name = _demangle_cpp(name)
    elif name.startswith("_R"):
        name = _demangle_new_rust(name)
    return _unescape_rust(name) if _RUST_HASH.search(name) else name


@lru_cache(maxsize=None)
def _cpp_demangler() -> Any:
    """Wherever C++ runs there is libstdc++, which is not true of binutils."""
    try:
        function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    except OSError:
        return None
    function.restype = ctypes.c_char_p
    return function


def _demangle_cpp(symbol: str) -> str:
    demangler = _cpp_demangler()
    name: bytes | None = demangler and demangler(symbol.encode(), None, None, None)
    return name.decode("utf-8", "replace") if name else symbol


def _demangle_new_rust(symbol: str) -> str:
    """Rust's v0 scheme, which binutils has known since 2.36."""
    try:
        name = subprocess.run(["c++filt", symbol], capture_output=True, text=True, timeout=10).stdout.strip()
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return symbol
    return _RUST_CRATE_HASH.sub("", name) or symbol


def _unescape_rust(name: str) -> str:
    """Rust's older scheme is C++'s, with a hash added and punctuation escaped."""

    def character(match: re.Match[str]) -> str:
        return chr(int(match[2], 16)) if match[2] else _RUST_ESCAPES.get(match[1], match[0])

    name = re.sub(r"(^|::)_\$", r"\1$", _RUST_HASH.sub("", name)).replace("..", "::")
    return re.sub(r"\$([A-Z]{1,2}|u([0-9a-f]{2,4}))\$", character, name)
