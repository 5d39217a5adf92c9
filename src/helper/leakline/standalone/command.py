"""`python leakline.pyz`: starts the program under the helper, as `leakline run` does."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NoReturn

from ..config import VARIABLE
from ..interpreter_checks import interpreter_key
from ..peak.memory_kills import count_memory_kills
from . import run_file
from .journal import Journal
from .native_names import NativeNames
from .options import Options, parse_options
from .probes import probe_settings, tracer_variables
from .signals import SignalRelay, end_as
from .unpack import unpack
from .usage import UsageWatcher
from .user_error import UserError

#: As Python's own, for a bad option or a missing script.
USER_ERROR = 2
TICK_SECONDS = 0.05
NO_PYTHON = (
    "no Python ran that Leakline can follow (CPython 3.8 or later, without -I, -E or -S, inheriting the environment)"
)
#: Once a second thread has run, as ours does, a forked child would abort on first using an Objective-C class.
PLATFORM_VARIABLES = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"} if sys.platform == "darwin" else {}


def main(archive: str, words: list[str]) -> NoReturn:
    try:
        status = _record(archive, words)
    except UserError as error:
        _say(str(error))
        status = USER_ERROR
    except KeyboardInterrupt:
        status = -signal.SIGINT
    end_as(status)


def _record(archive: str, words: list[str]) -> int:
    with zipfile.ZipFile(archive) as files:
        release = files.read("release").decode()
    options = parse_options(words, release)
    if sys.flags.ignore_environment or sys.flags.no_site:
        raise UserError("Python's -I, -E and -S keep the helper from loading; start leakline.pyz without them.")
    folder = unpack(archive)
    settings = probe_settings(folder, options.engine)
    path = run_file.choose_path(
        options.out, options.module or Path(options.script or options.executable or "").stem or "run"
    )
    script = options.script and os.path.abspath(options.script)
    journal = Journal(path, run_file.header(release, script, options.module, options.args, options.executable), _say)

    # config.py describes these.
    settings.update(runFile=str(path), spoolFolder=str(journal.spool.folder), cacheFolder=str(folder / "bytecode"))
    settings.update(launcherPid=os.getpid(), step=options.step, ownPackages=options.own_package)
    settings.update(probedFor=interpreter_key() if options.executable else None)
    search_path = os.pathsep.join(filter(None, [str(folder / "helper" / "boot"), os.environ.get("PYTHONPATH")]))
    added = {**tracer_variables(settings), "PYTHONPATH": search_path, VARIABLE: json.dumps(settings)}
    ending, known_cause = None, None
    earlier_kills = count_memory_kills()
    names = NativeNames(journal.spool.folder / "journal", folder / "helper")
    try:
        status = _supervise(_command_line(options), {**PLATFORM_VARIABLES, **os.environ, **added}, journal, names)
        ending = {"code": None, "signal": _signal_name(-status)} if status < 0 else {"code": status}
        # A Python that fails may do so before the helper starts, and then says why itself.
        if (status >= 0 if options.executable else status == 0) and not journal.has_helpers_records():
            known_cause = NO_PYTHON
        kills = count_memory_kills() - earlier_kills
        journal.append([{"type": "memory-kills", "count": kills}] if kills > 0 else [])
    finally:
        path = journal.finish(ending, known_cause)
    if not options.quiet:
        with contextlib.suppress(OSError):
            print(f"Leakline recorded {path}. Open it in VS Code, or with `leakline report`.", file=sys.stderr)
    return status


def _say(message: str) -> None:
    with contextlib.suppress(OSError):
        print(f"leakline: {message}", file=sys.stderr)


def _command_line(options: Options) -> list[str]:
    """A script gets the flags that this Python was given, such as -O, -W and -X."""
    if options.executable:
        return [options.executable, *options.args]
    flags: list[str] = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    if getattr(sys.stdout, "write_through", False):
        flags.append("-u")
    program = ["-m", options.module] if options.module else ["--", options.script or ""]
    return [sys.executable, *flags, *program, *options.args]


def _supervise(command: list[str], environment: dict[str, str], journal: Journal, names: NativeNames) -> int:
    with contextlib.closing(SignalRelay()) as signals:
        # MPI launchers talk to a rank through a descriptor that it inherits.
        try:
            program = subprocess.Popen(command, env=environment, close_fds=False)
        except OSError as error:
            raise UserError(f"Cannot run {command[0]}: {error.strerror}; check that it runs in a terminal.") from None
        watcher = UsageWatcher(program.pid, journal.append, journal.spool.main_pids)
        while program.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                program.wait(TICK_SECONDS)
            signals.relay_to(program)
            watcher.poll()
            journal.poll()
            names.poll()
        watcher.flush()
        names.finish()
        return program.returncode


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:  # A real-time signal.
        return f"SIG{number}"
