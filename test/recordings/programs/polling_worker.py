"""A worker polls for jobs, which stop coming long before it is told to stop."""

import sys
import time

FIXED = "--fixed" in sys.argv
finished = {}


def fetch(turn):
    return [bytes(20_000) for _ in range(5)] if turn < 60 else []


for turn in range(300):
    for job in fetch(turn):
        finished[0 if FIXED else len(finished)] = job + b"done"
    time.sleep(0.002)
