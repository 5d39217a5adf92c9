"""A command may start any Python. Each has itself probed, before the program's first line."""

from __future__ import annotations

import sys
from binascii import crc32
from os.path import basename, join

from .config import Config
from .json_text import decode_json, encode_json
from .system.file_access import read_file, replace_file


def interpreter_key() -> str:
    return "{}.{}.{} {}".format(*sys.version_info[:3], sys.prefix)


def with_own_checks(config: Config) -> Config:
    key = interpreter_key()
    if config.probed_for in (None, key) or config.spool_folder is None:
        return config
    # Kept for the rest of the run, since a script may start the same Python many times.
    path = join(config.spool_folder, f"{crc32(ascii(key).encode()):x}.checks")
    known = read_file(path)
    checks = decode_json(known.decode()) if known else _probe(config.engine)
    if not known:
        try:
            replace_file(path, encode_json(checks).encode())
        except OSError:
            pass  # The launcher has ended, or runs on another host.
    return config.changed(**checks, probedFor=key)


def _probe(engine: str) -> dict[str, object]:
    # In a program that embeds Python, such as uWSGI, `sys.executable` may be that program.
    if not basename(sys.executable or "").lower().startswith("python"):
        reason = "The tracer's self-check cannot run in an embedded Python."
        return {"selfCheck": {"ok": False, "reason": reason}, "guppy": None}
    # Not at the top: it needs much of the standard library, which few processes should pay for.
    from pathlib import Path

    from .standalone.probes import probe_settings

    return probe_settings(Path(__file__).parents[2], engine)
