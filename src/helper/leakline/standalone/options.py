"""The command line of leakline.pyz."""

from __future__ import annotations

import argparse
import os
from typing import Any, NoReturn

from .program import executable_for, is_console_script, locate_python
from .user_error import UserError

ENGINES = ("auto", "tracer", "tracemalloc")
TAKE_A_VALUE = ("--out", "--python", "--engine", "--step", "--own-package")


class Options(argparse.Namespace):
    out: str | None
    python: str | None
    engine: str
    step: dict[str, Any] | None
    own_package: list[str]
    quiet: bool
    #: Exactly one of the three is set.
    script: str | None = None
    module: str | None = None
    executable: str | None = None
    args: list[str]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}; see --help.")


def parse_options(words: list[str], release: str) -> Options:
    parser = Parser(
        prog="python leakline.pyz",
        usage="%(prog)s [OPTION...] (SCRIPT | -m MODULE | -- COMMAND) [ARG...]",
        description="Records a Python program's memory into a run file, for Leakline to open on any machine.",
        allow_abbrev=False,
    )
    parser.add_argument("--out", metavar="PATH", help="a folder, or a file; {host}, {rank} and {pid} are filled in")
    parser.add_argument("--python", metavar="EXE", help="the interpreter (default: this, or a console script's own)")
    parser.add_argument("--engine", choices=ENGINES, default="auto", help="how allocations are counted")
    parser.add_argument(
        "--step", metavar="FILE:LINE", type=parse_step, help="the loop or function that is an iteration"
    )
    parser.add_argument(
        "--own-package", metavar="NAME", action="append", default=[], help="an installed package that is your own code"
    )
    parser.add_argument("--quiet", action="store_true", help="do not say where the recording is")
    parser.add_argument("--version", action="version", version=release)

    # Split by hand, since all that follows the program's name is its own, even a `--` or a `--help`.
    at = 0
    while at < len(words) and words[at].startswith("-") and words[at] != "--" and not words[at].startswith("-m"):
        at += 2 if words[at] in TAKE_A_VALUE else 1
    options = parser.parse_args(words[:at], Options())
    first, *rest = words[at:] or [""]
    if first in ("-m", "--") and rest:
        name, *rest = rest
        options.module, options.script = (name, None) if first == "-m" else (None, name)
    elif first.startswith("-m"):
        options.module = first[2:]
    elif first != "--":
        options.script = first
    if not (options.script or options.module):
        raise UserError("Name one program to profile: a script, -m and a module, or -- and a command.")
    options.args = rest
    if options.python:
        _run_with(locate_python(options.python), options)
    elif options.script and (executable := executable_for(options.script)):
        options.script, options.executable = None, executable
    return options


def _run_with(python: str, options: Options) -> None:
    """Makes it a command, whose Pythons check themselves. Another tool is looked for, and runs, in its environment."""
    os.environ["PATH"] = os.pathsep.join(filter(None, [os.path.dirname(python), os.environ.get("PATH")]))
    word, options.executable = options.script, python
    if word is None:
        options.args[:0] = "-m", options.module or ""
    elif word not in ("python", "python3"):
        found = executable_for(word)
        if found is None or is_console_script(found):
            options.args[:0] = "--", found or word
        else:
            options.executable = found
    options.script = options.module = None


def parse_step(text: str) -> dict[str, Any]:
    file, _, line = text.rpartition(":")
    if not file or not line.isdecimal() or int(line) < 1:
        raise UserError(f"The step {text} is not a file and a line; write it as in train.py:40.")
    return {"file": os.path.abspath(file), "line": int(line)}
