"""Runs in a terminal: starts the program there, and tells the launcher its pid and exit status."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys


def report(folder: str, name: str, fields: object) -> None:
    path = os.path.join(folder, name)
    try:
        with open(path + ".part", "w", encoding="utf-8") as file:
            json.dump(fields, file)
        os.replace(path + ".part", path)
    except OSError:
        pass  # The launcher has gone.


def main(folder: str) -> None:
    path = os.path.join(folder, "command.json")
    try:
        with open(path, encoding="utf-8") as file:
            command = json.load(file)
        os.remove(path)
    except OSError:
        sys.exit("This run is over. Start another from the editor.")

    # The terminal signals the program too. A handler, unlike SIG_IGN, is not inherited.
    for name in ("SIGINT", "SIGQUIT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, frame: None)

    env = {name: value for name, value in {**os.environ, **command["env"]}.items() if value is not None}
    try:
        program = subprocess.Popen(command["argv"], cwd=command["cwd"], env=env)
    except OSError as error:
        print(f"The program could not be started: {error}", file=sys.stderr)
        report(folder, "started.json", {"pid": None})
        return
    report(folder, "started.json", {"pid": program.pid, "starterPid": os.getpid()})
    status = program.wait()
    fatal_signal = {int(each): each.name for each in signal.Signals}.get(-status)
    report(folder, "exited.json", {"code": status if status >= 0 else None, "signal": fatal_signal})
    # In words, because an editor answers a failed command by printing all of its command line.
    if status != 0:
        ending = f"was ended by {fatal_signal}" if fatal_signal else f"ended with exit status {status}"
        print(f"The program {ending}.", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1])
