"""Starts recording inside a program that is running already. runner/attaching/invitation.ts sends this file's text.

Other threads run meanwhile, so nothing that they rely on is changed even briefly, such as `sys.path`.
"""

from __future__ import annotations

import os
import sys
from _frozen_importlib import module_from_spec
from _frozen_importlib_external import PathFinder
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence


def enter(helper_folder: str, cache_folder: str, spool_folder: str, config_text: str) -> None:
    """It answers in a file, which is empty or says why not. It raises nothing and prints nothing."""
    stem = os.path.join(spool_folder, str(os.getpid()))
    try:
        os.mkdir(stem + ".claim")
    except OSError:
        return  # The launcher has given up waiting, and has claimed it first or gone.
    refusal = ""
    try:
        loader = _loader_for(helper_folder, cache_folder)
        refusal = loader.load("leakline.start").start_invited(config_text) or ""
    except Exception as error:
        refusal = f"Leakline's helper could not load in it ({type(error).__name__}: {error})"
    try:
        with open(stem + ".draft", "xb") as answer:
            answer.write(refusal.encode("utf-8", "replace"))
        os.replace(stem + ".draft", stem + ".answer")
    except OSError:
        pass  # The launcher has gone, which the recording will notice.


def _loader_for(helper_folder: str, cache_folder: str) -> Any:
    """The same at each visit, since a library cannot be unloaded. Weakly held, so no walk takes it for a holder."""
    loaders = vars(sys).setdefault("_leakline_loaders", {})
    loader = loaders[helper_folder]() if helper_folder in loaders else None
    if loader is None:
        path = os.path.join(helper_folder, "leakline", "loader.py")
        module: dict[str, Any] = {"__name__": "leakline.loader", "__file__": path}
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec"), module)
        loader = module["Loader"](cache_folder, _import_standard)
        keep = loader.load("leakline.system.c_api").python_function("Py_IncRef", 1)
        if keep:
            keep(id(loader))
        loaders[helper_folder] = ref(loader)
    return loader


def _import_standard(name: str, scope: Any = None, _locals: object = None, names: Sequence[str] = ()) -> Any:
    # C code passes a list, and then looks for the module in `sys.modules`.
    if type(names) is list or "." in name:
        return __import__(name, scope, None, names)
    return _behind_shadow(name) or _without_patches(__import__(name, scope, None, names))


def _behind_shadow(name: str) -> Any:
    """A private copy of the standard module, where the program has a file of the same name."""
    standard_zip = "{}{}.zip".format(*sys.version_info)
    first = next((at for at, entry in enumerate(sys.path) if str(entry).endswith(standard_zip)), 0)
    shadow = None if name in sys.builtin_module_names else PathFinder.find_spec(name, sys.path[:first])
    spec = PathFinder.find_spec(name, sys.path[first:]) if shadow and shadow.origin else None
    if spec is None or spec.loader is None:
        return None
    programs = sys.modules.get(name)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    # Some extension modules enter themselves.
    if programs is not None:
        sys.modules[name] = programs
    elif sys.modules.get(name) is module:
        del sys.modules[name]
    return module


def _without_patches(module: Any) -> Any:
    """Under gevent our thread would be a greenlet, and our waits would switch to the program's."""
    originals = getattr(sys.modules.get("gevent.monkey"), "saved", {}).get(module.__name__)
    if not originals:
        return module
    copy = type(sys)(module.__name__)
    vars(copy).update(vars(module), **originals)
    return copy
