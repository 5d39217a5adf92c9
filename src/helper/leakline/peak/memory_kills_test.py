from leakline.peak.memory_kills import count_memory_kills


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return f"{root}/"


def test_reads_the_own_group_in_version_2(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job\n",
        "sys/fs/cgroup/job/memory.events": "oom 9\noom_kill 2\noom_group_kill 1\n",
    }
    assert count_memory_kills(lay_out(tmp_path, files)) == 2


def test_reads_a_container_s_top_group_in_version_1(tmp_path):
    control = "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n"
    files = {"proc/self/cgroup": "5:cpu:/\n4:memory:/docker/a\n", "sys/fs/cgroup/memory/memory.oom_control": control}
    assert count_memory_kills(lay_out(tmp_path, files)) == 3
