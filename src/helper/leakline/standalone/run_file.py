"""The name of a run file, and its start."""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from ..constants import FORMAT_VERSION
from ..system.liveness import is_running
from .user_error import UserError

SUFFIX = ".leakline"
ROSTER_LINE = re.compile(rb'{"type":"(header|process|end|exit)"')
#: Longer than the longest gap between two records. After it, a live pid is taken to be another process's.
SILENCE_SECONDS = 15 * 60

#: The rank and the number of ranks, as torchrun, Open MPI, MPICH and Slurm give them.
RANK_VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


def choose_path(out: str | None, program: str) -> Path:
    """Appending from several hosts to one file is not safe on NFS, so each rank gets a file of its own."""
    rank, is_one_of_many = _rank()
    host = socket.gethostname()
    unique = f"{host}{'' if rank is None else f'-rank{rank}'}-{os.getpid()}{SUFFIX}"
    if out is None or out.endswith(("/", os.sep)) or os.path.isdir(out):
        return Path(out or "", f"{program}-{unique}").absolute()
    if is_one_of_many and "{rank}" not in out and not ("{host}" in out and "{pid}" in out):
        return Path(f"{out[: -len(SUFFIX)] if out.endswith(SUFFIX) else out}-{unique}").absolute()
    for name, value in (("{host}", host), ("{rank}", str(rank or 0)), ("{pid}", str(os.getpid()))):
        out = out.replace(name, value)
    return Path(out).absolute()


def header(
    release: str, script: str | None, module: str | None, args: list[str], executable: str | None = None
) -> bytes:
    python = executable or sys.executable
    command = {"python": python, "script": script, "module": module, "args": args, "cwd": os.getcwd()}
    start = {"type": "header", "format": "leakline", "version": FORMAT_VERSION, "t": time.time()}
    launcher = {"host": socket.gethostname(), "pid": os.getpid()}
    return encode({**start, "recordedBy": release, "command": command, "launcher": launcher})


def create(path: Path, header: bytes) -> None:
    try:
        if path.exists() and not (path.is_file() and _is_replaceable(path)):
            raise UserError(f"{path} is not a run file, and would be overwritten; choose another name with --out.")
        if path.exists() and _is_being_recorded(path):
            raise UserError(f"{path} is in use by a run that is still going; wait for it, or choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}; choose another folder with --out.") from None


def reserve(folder: Path, wanted: Path) -> Path:
    """A new, empty run file with a name like the one that cannot be had."""
    descriptor, path = tempfile.mkstemp(SUFFIX, f"{wanted.stem}-", folder)
    os.close(descriptor)
    return Path(path)


def encode(record: dict[str, Any]) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _is_being_recorded(path: Path) -> bool:
    """By a launcher on this host, or by a program that has outlived it, as in runner/store/recorders.ts."""
    if time.time() - path.stat().st_mtime > SILENCE_SECONDS:
        return False
    pids: dict[str, int] = {}
    with open(path, "rb") as file:
        for line in filter(ROSTER_LINE.match, file):
            with contextlib.suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                kind, launcher = record["type"], record.get("launcher")
                if kind == "exit" or (kind == "header" and (not launcher or launcher["host"] != socket.gethostname())):
                    return False
                if kind == "end":
                    del pids[record["p"]]
                else:
                    pids[record.get("p", "")] = int((launcher or record)["pid"])
    # In a container that has been started anew, an earlier launcher may have had our pid.
    return pids.get("") != os.getpid() and any(map(is_running, pids.values()))


def _is_replaceable(path: Path) -> bool:
    with open(path, "rb") as file:
        start = file.read(16)
    return b'{"type":"header"'.startswith(start)


def _rank() -> tuple[int | None, bool]:
    for rank, size in RANK_VARIABLES:
        if os.environ.get(rank, "").isdecimal():
            return int(os.environ[rank]), os.environ.get(size, "1") != "1" or int(os.environ[rank]) > 0
    return None, False
