"""The records that a launcher writes, and the name of its file."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any

from .user_error import UserError

FORMAT_VERSION = 2
SUFFIX = ".leakline"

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


def create(path: Path, release: str, script: str | None, module: str | None, args: list[str]) -> None:
    command = {"python": sys.executable, "script": script, "module": module, "args": args, "cwd": os.getcwd()}
    header = {"type": "header", "format": "leakline", "version": FORMAT_VERSION, "t": time.time()}
    try:
        if path.is_file() and not _is_replaceable(path):
            raise UserError(f"{path} is not a run file, and would be overwritten; choose another name with --out.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_encode({**header, "recordedBy": release, "command": command}))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}; choose another folder with --out.") from None


def append(path: Path, records: list[dict[str, Any]]) -> None:
    """One write, whose leading newline ends a line that a killed writer left. A full disk must not end the job."""
    if records:
        with contextlib.suppress(OSError), open(path, "ab", buffering=0) as file:
            file.write(b"\n" + b"".join(map(_encode, records)))


def _is_replaceable(path: Path) -> bool:
    with open(path, "rb") as file:
        start = file.read(16)
    return b'{"type":"header"'.startswith(start)


def _encode(record: dict[str, Any]) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _rank() -> tuple[int | None, bool]:
    for rank, size in RANK_VARIABLES:
        if os.environ.get(rank, "").isdecimal():
            return int(os.environ[rank]), os.environ.get(size, "1") != "1" or int(os.environ[rank]) > 0
    return None, False
