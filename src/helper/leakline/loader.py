"""Imports the helper's modules in private, and only when they are needed.

They never enter `sys.modules`, and get the built-ins as they were at the start, out of reach of the program's mocks.
Their bytecode is read at once from one cached file, so a later import needs no file, lock or search path.
"""

from __future__ import annotations

import builtins
import os
import sys
from binascii import crc32
from marshal import dumps, loads
from os.path import dirname, join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable, Dict, Sequence, Tuple

    #: By a module's name: its path, and its marshalled code.
    Bundle = Dict[str, Tuple[str, bytes]]

#: What the modules that load late take from the standard library. By then the program may have shadowed it.
NEEDED_LATE = ("_ast", "_warnings", "_weakref", "bisect", "collections", "gc", "operator", "resource", "types")

_PACKAGE_FOLDER = dirname(__file__)
_Module = type(sys)
# For the functions below, as for the modules that they load.
_BUILT_INS = globals()["__builtins__"] = dict(vars(builtins))


class Loader:
    def __init__(self, cache_folder: str | None, import_standard: Callable[..., ModuleType] = __import__) -> None:
        """`import_standard` takes what `__import__` takes."""
        self._real_import = import_standard
        self._built_ins = {**_BUILT_INS, "__import__": self._import}
        self._bundle = _read_bundle(cache_folder)
        self._modules: dict[str, ModuleType] = {}
        #: Each with a copy from when it was first imported, for `from time import monotonic` while that is mocked.
        self._standard: dict[str, tuple[ModuleType, ModuleType] | None] = {}
        for name in NEEDED_LATE:
            try:
                self._import(name)
            except ImportError:
                self._standard[name] = None

    def load(self, name: str) -> Any:
        """A module of ours, such as `leakline.start`."""
        if name not in self._modules:
            path, code = self._bundle[name]
            module = self._modules[name] = _Module(name)
            package = name if path.endswith("__init__.py") else name.rpartition(".")[0]
            module.__dict__.update(__builtins__=self._built_ins, __file__=path, __package__=package)
            try:
                exec(loads(code), module.__dict__)
            except BaseException:
                del self._modules[name]
                raise
        return self._modules[name]

    def _import(
        self, name: str, scope: Any = None, _locals: object = None, names: Sequence[str] | None = None, level: int = 0
    ) -> Any:
        if level:
            return self._import_own(scope["__package__"].rsplit(".", level - 1)[0], name, names or ())
        # C code passes a list, and then looks for the module in `sys.modules`.
        if type(names) is list or ("." in name and not names):
            return self._real_import(name, scope, None, names or ())
        if name not in self._standard:
            module, copy = self._real_import(name, scope, None, names or ()), _Module(name)
            vars(copy).update(vars(module))
            self._standard[name] = module, copy
        known = self._standard[name]
        if known is None:
            raise ImportError(name)
        return known[1] if names else known[0]

    def _import_own(self, package: str, name: str, names: Sequence[str]) -> Any:
        module = self.load(f"{package}.{name}" if name else package)
        for each in names:
            if f"{module.__name__}.{each}" in self._bundle:
                module.__dict__[each] = self.load(f"{module.__name__}.{each}")
        return module


def _read_bundle(cache_folder: str | None) -> Bundle:
    if not cache_folder:
        return _compile_all()
    path = join(cache_folder, f"helper-{sys.hexversion:x}-{crc32(os.fsencode(_PACKAGE_FOLDER)):x}.bundle")
    # Not the time of the last change, which npm makes the same in every release.
    installed = os.stat(__file__).st_ctime_ns
    try:
        with open(path, "rb") as cached:
            stored: tuple[int, Bundle] = loads(cached.read())
        if stored[0] == installed:
            return stored[1]
    except (OSError, EOFError, ValueError, TypeError):
        pass
    bundle = _compile_all()
    try:
        os.makedirs(cache_folder, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as draft:
            draft.write(dumps((installed, bundle)))
        os.replace(draft.name, path)
    except OSError:
        pass  # The next process compiles for itself.
    return bundle


def _compile_all() -> Bundle:
    bundle: Bundle = {}
    for folder, _, files in os.walk(_PACKAGE_FOLDER):
        package = "leakline" + folder[len(_PACKAGE_FOLDER) :].replace(os.sep, ".")
        for file in files:
            stem, ending = os.path.splitext(file)
            if ending == ".py":
                with open(join(folder, file), "rb") as source:
                    code = compile(source.read(), source.name, "exec", dont_inherit=True, optimize=0)
                bundle[package if stem == "__init__" else f"{package}.{stem}"] = source.name, dumps(code)
    return bundle
