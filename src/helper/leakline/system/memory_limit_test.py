import ctypes
import os
import struct
import sys
from types import SimpleNamespace

import pytest

from leakline.system.memory_limit import memory_limit

GIB = 1 << 30
MACHINE = {"proc/meminfo": f"MemTotal: {64 << 20} kB\nMemAvailable: {60 << 20} kB\n"}
WHOLE_MACHINE = {"bytes": 64 * GIB, "usedBytes": 4 * GIB, "source": "machine"}


def limit_with(root, files):
    for name, text in {**MACHINE, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(text))
    return memory_limit(f"{root}/")


def test_an_ancestors_limit_counts_and_droppable_pages_do_not(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/memory.max": 8 * GIB,
        "sys/fs/cgroup/job/memory.current": 3 * GIB,
        "sys/fs/cgroup/job/memory.stat": f"anon 1\ninactive_file {GIB // 4}\nactive_file {3 * GIB // 4}\n",
    }
    assert limit_with(tmp_path, files) == {"bytes": 8 * GIB, "usedBytes": 2 * GIB, "source": "cgroup"}


def test_a_version_1_container_sees_its_group_at_the_top(tmp_path):
    files = {
        "proc/self/cgroup": "5:cpu:/other\n4:memory:/docker/abc\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 2 * GIB,
        "sys/fs/cgroup/memory/memory.usage_in_bytes": GIB + 3,
        "sys/fs/cgroup/memory/memory.stat": "active_file 9\ntotal_inactive_file 1\ntotal_active_file 2\n",
    }
    assert limit_with(tmp_path, files) == {"bytes": 2 * GIB, "usedBytes": GIB, "source": "cgroup"}


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
        {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": 128 * GIB},
        {"proc/self/cgroup": "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": 9223372036854771712},
    ],
)
def test_the_machine_is_the_limit_where_no_group_is_tighter(tmp_path, files):
    assert limit_with(tmp_path, files) == WHOLE_MACHINE


@pytest.mark.skipif(sys.platform == "win32", reason="It has no sysconf.")
def test_macos_counts_what_programs_hold_and_not_cached_files(tmp_path, monkeypatch):
    free, active, inactive, wired, purgeable, compressor, files, internal = 5, 600, 70, 80, 9, 100, 300, 370
    counts = (free, active, inactive, wired, *[1] * 9, purgeable, 2, *[3] * 4, compressor, 0, files, internal, 400)
    statistics = struct.pack("=4I9Q2I4Q4IQ", *counts)

    def host_statistics64(_host, _flavor, buffer, words):
        assert words[0] * 4 == len(statistics)
        ctypes.memmove(buffer, statistics, len(statistics))
        return 0

    system = SimpleNamespace(mach_host_self=lambda: 1, host_statistics64=host_statistics64)
    monkeypatch.setattr(ctypes, "PyDLL", lambda _: system)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert memory_limit(f"{tmp_path}/")["usedBytes"] == 541 * os.sysconf("SC_PAGE_SIZE")
