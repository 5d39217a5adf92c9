"""
Records the kernel that loads it, and shows the summary under a cell. In leakline.pyz this is `leakline_ipython`.

    sys.path.append("leakline.pyz")
    %load_ext leakline_ipython
    ...
    %leakline
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

_magics: list[Any] = []


def load_ipython_extension(shell: Any) -> None:
    archive = os.path.dirname(os.path.abspath(__file__))
    folder = _import_from(os.path.join(archive, "helper"), "leakline_packed", "standalone.unpack").unpack(archive)
    # A loaded library stays, so one copy of the helper serves every recording of this kernel.
    magic = _import_from(str(folder / "helper"), f"leakline_{folder.name}", "standalone.in_notebook.magic").Magic(
        shell, folder
    )
    shell.register_magic_function(magic.leakline, "line", "leakline")
    _magics.append(magic)
    magic.leakline("start")


def unload_ipython_extension(shell: Any) -> None:
    while _magics:
        _magics.pop().stop()
    del shell.magics_manager.magics["line"]["leakline"]


def _import_from(folder: str, package: str, name: str) -> Any:
    """Under another package name, and with no change to `sys.path`."""
    if package not in sys.modules:
        sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        sys.modules[package].__path__ = [os.path.join(folder, "leakline")]
    return import_module(f"{package}.{name}")
