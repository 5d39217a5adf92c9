"""What a run file says about a process. Run files get shared, so nothing here may be private."""

from __future__ import annotations

import os
import sys
from os import getpid, getppid
from types import ModuleType

from .file_access import read_file
from .memory_limit import memory_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..recording.records import ProcessRecord

# The only environment values that are recorded.
ALLOCATOR_SETTINGS = (
    "MALLOC_ARENA_MAX",
    "MALLOC_MMAP_THRESHOLD_",
    "MALLOC_TRIM_THRESHOLD_",
    "PYTHONMALLOC",
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "XLA_CLIENT_MEM_FRACTION",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
    "XLA_PYTHON_CLIENT_MEM_FRACTION",
    "XLA_PYTHON_CLIENT_PREALLOCATE",
)
_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
_MULTIPROCESSING_ROLES = ("resource_tracker", "forkserver", "spawn")
_MAX_PACKAGES = 200


def describe_process(forked: bool, engine: str, engine_reason: str | None, traces_native: bool) -> ProcessRecord:
    ranks = [os.environ.get(name, "") for name in _RANK_VARIABLES]
    return {
        "host": os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", ""),
        "pid": getpid(),
        "parentPid": getppid(),
        "rank": next((int(rank) for rank in ranks if rank.isdecimal()), None),
        "name": "forked worker" if forked else _name(),
        "forked": forked,
        "python": {"version": sys.version.split()[0], "executable": sys.executable or "", "platform": sys.platform},
        "engine": engine,
        "engineReason": engine_reason,
        "tracesNative": traces_native,
        "memoryLimit": memory_limit(),
        "settings": allocator_settings(),
    }


def allocator_settings() -> dict[str, str]:
    return {name: os.environ[name] for name in ALLOCATOR_SETTINGS if name in os.environ}


def _name() -> str:
    arguments = getattr(sys, "orig_argv", None) or os.fsdecode(read_file("/proc/self/cmdline") or b"").split("\0")
    first = sys.argv[0] if getattr(sys, "argv", None) else "python"
    if first == "-m" and "-m" in arguments[:-1]:
        return str(arguments[arguments.index("-m") + 1])
    if first == "-c":
        role = next((role for role in _MULTIPROCESSING_ROLES if f"multiprocessing.{role}" in " ".join(arguments)), None)
        if role == "spawn" or "--multiprocessing-fork" in sys.argv:
            return "spawned worker"
        return role.replace("_", " ") if role else "python -c"
    return "python -m" if first == "-m" else os.path.basename(first) or "python"


def package_versions() -> dict[str, str]:
    """Of the installed packages that are imported. It reads module dicts only, so a lazy module stays asleep."""
    versions = {}
    for name, module in sys.modules.copy().items():
        if type(name) is str and "." not in name and not name.startswith("_") and type(module) is ModuleType:
            version, file = module.__dict__.get("__version__"), module.__dict__.get("__file__")
            if issubclass(type(version), str) and type(file) is str and "-packages" in file:
                versions[name] = str.__str__(version)[:40]
    return dict(sorted(versions.items())[:_MAX_PACKAGES])
