"""For a launcher. runner/processes/memory-kills.ts does the same."""

from __future__ import annotations

import os

from ..system.file_access import read_file


def count_memory_kills(root: str = "/") -> int:
    """How many processes of this one's cgroup the kernel has killed for lack of memory. 0 where it does not say."""
    for entry in os.fsdecode(read_file(root + "proc/self/cgroup") or b"").splitlines():
        _, controllers, group = entry.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, name = ("/memory", "memory.oom_control") if controllers else ("", "memory.events")
        # A container may see its own group at the top.
        for folder in group, "":
            words = (read_file(f"{root}sys/fs/cgroup{mount}{folder}/{name}") or b"").split()
            if b"oom_kill" in words:
                return int(words[words.index(b"oom_kill") + 1])
    return 0
