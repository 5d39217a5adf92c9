"""Which package ships a library: a wheel, a conda package or the system's."""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path


def package_of(library: str) -> tuple[str, str] | None:
    """Its name and version."""
    path = Path(os.path.realpath(library))
    try:
        # The first, since an installer may have linked the file from its cache.
        for each in Path(os.path.normpath(library)), path:
            package = _in_wheel(each) or _in_conda(each)
            if package:
                return package
        return _in_system(path) if path.parts[1] in ("usr", "lib", "lib64") else None
    except (OSError, ValueError, LookupError, subprocess.TimeoutExpired):
        return None


def _in_wheel(path: Path) -> tuple[str, str] | None:
    """By the list of its files, since `Shapely.libs/libgeos.so` need not lie under the name that is imported."""
    for folder in path.parents:
        entry = b"\n" + os.fsencode(path.relative_to(folder)) + b","
        for record in folder.glob("*.dist-info/RECORD") if folder != folder.parent else ():
            if entry in b"\n" + record.read_bytes():
                metadata = record.with_name("METADATA").read_text("utf-8", "replace").partition("\n\n")[0]
                fields = dict(re.findall(r"^(Name|Version): *(\S+)", metadata, re.MULTILINE))
                return fields["Name"], fields["Version"]
    return None


def _in_conda(path: Path) -> tuple[str, str] | None:
    for folder in path.parents:
        name = path.relative_to(folder).as_posix()
        for record in folder.glob("conda-meta/*.json"):
            content = record.read_bytes()
            package = json.loads(content) if json.dumps(name).encode() in content else {}
            if name in package.get("files", ()):
                return str(package["name"]), str(package["version"])
    return None


def _in_system(path: Path) -> tuple[str, str] | None:
    # Debian lists some files under /lib, which is now a link to /usr/lib.
    listed = _output("dpkg-query", "--search", "--", str(path), re.sub("^/usr", "", str(path)))
    if listed:
        words = _output("dpkg-query", "--show", "--showformat=${Package} ${Version}", listed.partition(": ")[0])
    else:
        words = _output("rpm", "--query", "--queryformat=%{NAME} %{VERSION}-%{RELEASE}", "--file", str(path))
    name, *rest = words.split(" ")
    return (name, rest[0]) if len(rest) == 1 else None


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
    except FileNotFoundError:
        return ""
