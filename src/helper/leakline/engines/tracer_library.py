"""Finds and loads the C tracer. src/tracer/exports.c is the other side."""

from __future__ import annotations

import os
import sys
from ctypes import (
    CDLL,
    POINTER,
    PyDLL,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
    py_object,
    pythonapi,
)
from os.path import dirname, isfile, join

from .tracer_support import TracerUnavailable, library_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_HOOKS = 32


class Buffer(Structure):
    _fields_ = (("data", c_size_t), ("size", c_size_t), ("used", c_size_t))


class Report(Structure):
    _fields_ = tuple((name, Buffer) for name in ("names", "sites", "stacks", "deltas", "blocks"))


class TableMemory(Structure):
    _fields_ = (("resident", c_size_t), ("limit", c_size_t), ("ran_out", c_bool))


class Folders(Structure):
    _fields_ = (("helper", c_char_p), ("boot", c_char_p), ("standard_library", c_char_p), ("own_packages", c_void_p))


class Destination(Structure):
    _fields_ = (("paths", c_char_p * 2), ("key", c_char_p), ("folder", c_char_p), ("opening", c_char_p))


class Redirection(Structure):
    _fields_ = (("name", c_char_p), ("original", c_size_t), ("hook", c_size_t))


class TracerLibrary:
    """Its functions keep the GIL. Loading changes nothing in the interpreter; `start` does."""

    def __init__(self) -> None:
        self._library = _open_library()
        self.start = self.function("start", None, POINTER(c_char_p))
        self.record_to = self.function("record_to", None, POINTER(Destination))
        self.stop = self.function("stop", None)
        self.release = self.function("release", c_bool)
        self.before_exit = self.function("before_exit", None)
        self.mute = self.function("mute", None)
        self.unmute = self.function("unmute", None)
        self.report_changes = self.function("report_changes", None)
        self.take_highest_rise = self.function("take_highest_rise", c_int64)
        self.report_blocks = self.function("report_blocks", None, c_char_p, c_size_t, c_size_t)
        self.clear = self.function("clear", None, POINTER(Buffer))
        self.stack_at = self.function("stack_at", c_int64, c_size_t)
        self.stacks_at = self.function("stacks_at", None, c_void_p, c_size_t)
        # It takes the object's id: given the object, ctypes would look for attributes on it.
        self.stack_of = self.function("stack_of", c_int64, c_size_t)
        self.stacks_of = self.function("stacks_of", None, c_void_p, c_size_t)
        self.disown = self.function("disown", c_int64, c_size_t)
        self.report = Report.from_address(self.function("report", c_size_t)())
        self.table_memory = TableMemory.from_address(self.function("table_memory", c_size_t)())
        self._kept: dict[str, object] = {}
        self._prepare()

    def traces_native(self) -> bool:
        return sys.platform == "linux" and bool(self.function("traces_native", c_bool)())

    def prepare_late(self) -> dict[int, int]:
        """For a program that is running already. Gives the hook of each C function that `start` will redirect."""
        self.function("prepare_late", None)()
        if sys.platform != "linux":
            return {}
        hooks = (Redirection * _MOST_HOOKS)()
        return {each.original: each.hook for each in hooks[: self.function("native_hooks", c_size_t, c_void_p)(hooks)]}

    def keep(self, role: str, given: object) -> None:
        """Until another takes its role. The hooks outlive our objects, and even the interpreter's shutdown."""
        pythonapi.Py_IncRef(py_object(given))
        if role in self._kept:
            pythonapi.Py_DecRef(py_object(self._kept[role]))
        self._kept[role] = given

    def function(self, name: str, result: Any, *arguments: Any) -> Any:
        function = self._library["leakline_" + name]
        function.restype, function.argtypes = result, arguments
        return function

    def _prepare(self) -> None:
        if sys.platform == "win32":
            system = CDLL("kernel32")
            self.find_symbol = system.GetProcAddress
        else:
            system = CDLL(None)
            self.find_symbol = system.dlsym
        package = dirname(dirname(__file__))
        paths = package, join(dirname(package), "boot"), dirname(os.__file__)
        folders = Folders(*(join(path, "").encode("utf-8", "surrogatepass") for path in paths))
        prepare = self.function("prepare", c_bool, c_void_p, c_void_p, c_void_p, c_int, c_void_p)
        if not prepare(self.find_symbol, pythonapi._handle, system._handle, sys.version_info[1], byref(folders)):
            raise TracerUnavailable("The tracer could not attach to this interpreter, or has been attached before.")
        self.keep("folders", folders)


_shared: list[TracerLibrary] = []


def shared_library() -> TracerLibrary:
    """The library can be prepared only once in a process, and the counters use it under either engine."""
    if not _shared:
        _shared.append(TracerLibrary())
    return _shared[0]


def _open_library() -> PyDLL:
    if sys.platform == "linux":
        process = PyDLL(None)
        if hasattr(process, "leakline_prepare"):
            return process
    path = library_path()
    if not isfile(path):
        raise TracerUnavailable("This copy of Leakline was built without the tracer.")
    try:
        return PyDLL(path)
    except OSError as error:
        raise TracerUnavailable(f"The tracer could not be loaded: {error}.") from None
