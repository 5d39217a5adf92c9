import sys

import pytest

from leakline.heap.exclusive import OtherThreadsWaiting


def test_a_walk_that_fails_refers_to_nothing_once_the_other_threads_run():
    programs = [[]]
    before = sys.getrefcount(programs[0])

    def walk():
        met = programs[0]
        raise TypeError(len(met))

    with pytest.raises(TypeError) as kept, OtherThreadsWaiting(0.1):
        walk()
    after = sys.getrefcount(programs[0])
    assert (after, kept.traceback[-1].name) == (before, "walk")
