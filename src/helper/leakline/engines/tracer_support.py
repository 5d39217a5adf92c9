"""Which interpreters the tracer is built for."""

from __future__ import annotations

import os
import sys
from os.path import abspath, dirname, join

from ..system.c_api import ctypes

_NEWEST_KNOWN = (3, 15)
_EXTENSIONS = {"linux": "so", "darwin": "dylib", "win32": "dll"}
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


class TracerUnavailable(Exception):
    """Its message is a sentence for the user."""


def interpreter_identity() -> str:
    """The same for every virtual environment of one build of Python."""
    return f"{sys.version} {getattr(sys, 'abiflags', '')} {_processor()}"


def require_known_interpreter() -> None:
    if sys.version_info[:2] > _NEWEST_KNOWN:
        raise TracerUnavailable("The tracer does not know Python {}.{} yet.".format(*sys.version_info))
    if "t" in getattr(sys, "abiflags", "") or "free-threading" in sys.version:
        raise TracerUnavailable("The tracer does not support free-threaded builds of Python.")
    if sys.platform not in _EXTENSIONS or _processor() not in _PROCESSORS or sys.maxsize < 1 << 32:
        raise TracerUnavailable("The tracer needs a 64-bit Python on Linux, macOS or Windows, on x86-64 or arm64.")
    if ctypes is None:
        raise TracerUnavailable("This Python has no ctypes module, which loads the tracer.")


def library_path() -> str:
    dist = dirname(dirname(dirname(dirname(abspath(__file__)))))
    return join(dist, "tracer", f"{sys.platform}-{_PROCESSORS[_processor()]}.{_EXTENSIONS[sys.platform]}")


def _processor() -> str:
    if sys.platform == "win32":
        # The interpreter's own, which under emulation is not the machine's.
        return "arm64" if "ARM64" in sys.version else "amd64"
    return os.uname().machine
