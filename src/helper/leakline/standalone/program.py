"""Tells a Python script from a command that may start Pythons, as runner/python/command.ts does."""

from __future__ import annotations

import os
import re
import shutil

from .user_error import UserError

PYTHON_ENDINGS = (".py", ".pyc", ".pyw", ".pyz")
SHELL_ENDINGS = (".sh", ".bat", ".cmd", ".ps1")
#: The second form is pip's, for an interpreter whose path is long or has a space.
PYTHON_SHEBANG = re.compile(rb"#!(.*\bpython|/bin/sh\n'''exec')")


def is_console_script(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return PYTHON_SHEBANG.match(file.read(256)) is not None
    except OSError:
        return False


def locate_python(name: str) -> str:
    """`name` is a path, a name on PATH or an environment's folder. Links are kept: they are what makes a venv."""
    for candidate in (name, os.path.join(name, "bin", "python"), os.path.join(name, "Scripts", "python.exe")):
        found = shutil.which(candidate)
        if found:
            return os.path.abspath(found)
    raise UserError(f"The Python interpreter {name} was not found; name another with --python.")


def executable_for(word: str) -> str | None:
    """The executable that `word` names, here or on PATH. None for what Python is to run."""
    here = os.path.abspath(word)
    if os.path.exists(os.path.join(here, "__main__.py")):
        return None
    if word.lower().endswith(".ipynb"):
        raise UserError(f"{word} is a notebook; run it with `leakline run`, or `%load_ext leakline_ipython` in it.")
    is_python_file = word.lower().endswith(PYTHON_ENDINGS)
    if not is_python_file and not os.path.isfile(here):
        found = shutil.which(word)
        if found:
            return os.path.abspath(found)
        raise UserError(f"Cannot run {word}: it does not exist here or on PATH; check the name.")
    try:
        with open(here, "rb") as file:
            start = file.read(256)
    except OSError:
        raise UserError(f"Cannot read the script {here}; check the path.") from None
    is_for_system = start.startswith(b"#!") or (b"\0" in start and not start.startswith(b"PK"))
    if is_for_system and not is_python_file and shutil.which(here):
        return here
    if is_python_file or PYTHON_SHEBANG.match(start) or not (is_for_system or word.lower().endswith(SHELL_ENDINGS)):
        return None
    raise UserError(f"{here} cannot be run by itself; name its interpreter first, as in `-- bash job.sh`.")
