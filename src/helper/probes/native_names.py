"""Adds the names of native functions to the run file or journal `FILE`, as it grows, until standard input ends."""

import os
import sys

sys.path[:] = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))] + [
    entry for entry in sys.path[1:] if entry not in os.environ.get("PYTHONPATH", "").split(os.pathsep)
]

from leakline.native.naming.follower import follow  # noqa: E402

follow(sys.argv[1], sys.stdin.fileno())
