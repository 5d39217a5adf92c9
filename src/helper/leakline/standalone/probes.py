"""Asks throwaway processes whether the tracer and guppy3 are safe here."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..config import VARIABLE

TIMEOUT_SECONDS = 120


def probe_settings(folder: Path, engine: str, is_guest: bool = False) -> dict[str, Any]:
    """The fields of the helper's settings that probes decide. Nothing is cached: nodes that share a disk differ."""
    guppy = _start(folder, "guppy_check")
    settings: dict[str, Any] = {"engine": engine}
    if engine != "tracemalloc":
        answer, failure = _finish(_start(folder, "tracer_check", *["--guest"] * is_guest))
        settings["selfCheck"] = answer or {"ok": False, "reason": f"The tracer's self-check failed: {failure}."}
    answer, _ = _finish(guppy)
    settings["guppy"] = "" if answer and answer.get("ok") else None
    return settings


def tracer_variables(settings: dict[str, Any]) -> dict[str, str]:
    """What the tracer needs in the program's environment. The user's own preloads stay, behind ours."""
    check = settings.get("selfCheck") or {}
    variables = dict(check.get("environment") or {}) if check.get("ok") else {}
    if "LD_PRELOAD" in variables and os.environ.get("LD_PRELOAD"):
        variables["LD_PRELOAD"] += ":" + os.environ["LD_PRELOAD"]
    return variables


def _start(folder: Path, name: str, *arguments: str) -> subprocess.Popen[bytes]:
    environment = {key: value for key, value in os.environ.items() if key not in (VARIABLE, "PYTHONINSPECT")}
    return subprocess.Popen(
        [sys.executable, str(folder / "helper" / "probes" / f"{name}.py"), *arguments],
        env={**environment, "PYTHONDONTWRITEBYTECODE": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _finish(probe: subprocess.Popen[bytes]) -> tuple[dict[str, Any] | None, str]:
    """Its answer, or why there is none."""
    try:
        output, _ = probe.communicate(timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        probe.kill()
        probe.wait()
        return None, "it did not answer in time"
    if probe.returncode != 0:
        return None, f"it ended with status {probe.returncode}"
    # A `sitecustomize` may print lines of its own.
    for line in reversed(output.splitlines()):
        if line.startswith(b"{"):
            try:
                return json.loads(line), ""
            except ValueError:
                continue
    return None, "it gave no answer"
