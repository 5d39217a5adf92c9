"""Decides whether the tracer is safe in this interpreter, and prints the answer as JSON.

The trial runs in a child, so that a crash is an answer like any other.
"""

from __future__ import annotations

import os
import sys

# In place of this folder, and ahead of anything of the user's that shadows a standard module.
sys.path[:] = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))] + [
    entry for entry in sys.path[1:] if entry not in os.environ.get("PYTHONPATH", "").split(os.pathsep)
]

from leakline.engines.tracer_support import (  # noqa: E402
    TracerUnavailable,
    interpreter_identity,
    library_path,
    require_known_interpreter,
)

TRIAL_SECONDS = 25
PASSED = "The tracer passed."


def check(is_guest: bool) -> dict[str, str]:
    """The variables that the program needs for the tracer to see native memory."""
    require_known_interpreter()
    if not os.path.isfile(library_path()):
        raise TracerUnavailable("This copy of Leakline was built without the tracer.")
    preload = preloadable_path() if sys.platform == "linux" and not is_guest else None
    if preload and failure_of_trial("preloaded", preload) is None:
        return {"LD_PRELOAD": preload}
    failure = failure_of_trial("guest" if is_guest else "loaded")
    if failure:
        raise TracerUnavailable(f"The tracer's self-check failed: {failure}.")
    return {}


def preloadable_path() -> str | None:
    """LD_PRELOAD splits at spaces and colons and expands `$`, so such a path gives way to a copy in the cache."""
    import hashlib
    import tempfile

    path = library_path()
    if is_plain(path):
        return path
    with open(path, "rb") as file:
        content = file.read()
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for folder in os.path.join(cache, "leakline", "tracer"), f"{tempfile.gettempdir()}/leakline-tracer-{os.getuid()}":
        if not is_plain(folder) or not os.path.isabs(folder):
            continue
        try:
            os.makedirs(folder, mode=0o700, exist_ok=True)
            status = os.lstat(folder)
            # Whoever could write here could run code in the program.
            if status.st_uid != os.getuid() or status.st_mode & 0o022:
                continue
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy:
                copy.write(content)
            path = os.path.join(folder, hashlib.sha256(content).hexdigest()[:16] + ".so")
            os.replace(copy.name, path)
            return path
        except OSError:
            continue
    return None


def is_plain(path: str) -> bool:
    return not any(letter in path for letter in " \t\n:$")


def failure_of_trial(kind: str, preload: str | None = None) -> str | None:
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name != "LEAKLINE_CONFIG"}
    if preload:
        environment["LD_PRELOAD"] = ":".join(filter(None, [preload, environment.get("LD_PRELOAD")]))
    command = [sys.executable, os.path.abspath(__file__), kind]
    try:
        trial = subprocess.run(command, env=environment, input=b"", capture_output=True, timeout=TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        return "it did not finish"
    if trial.returncode == 0 and PASSED.encode() in trial.stdout:
        return None
    if trial.returncode != 1:
        return f"the interpreter crashed (status {trial.returncode})"
    complaint = trial.stderr.decode(errors="replace").strip().splitlines()
    return complaint[-1].partition(": ")[2].rstrip(".") if complaint else "it gave no reason"


def main() -> None:
    is_guest = sys.argv[1:] == ["--guest"]
    if len(sys.argv) > 1 and not is_guest:
        from leakline.engines.tracer_trial import run_guest_trial, run_trial

        if sys.argv[1] == "guest":
            run_guest_trial()
        else:
            run_trial(expects_native=sys.argv[1] == "preloaded")
        print(PASSED)
        return
    import json

    try:
        answer = {"ok": True, "reason": None, "environment": check(is_guest), "interpreter": interpreter_identity()}
    except TracerUnavailable as error:
        answer = {"ok": False, "reason": str(error), "environment": {}}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
