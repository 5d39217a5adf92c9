"""`cycle` keeps every batch, and is itself being freed when the generator's loop ends."""

import itertools
import sys


def batches():
    for number in range(100_000):
        yield f"{number:05}" * 400


for step, _batch in enumerate(batches() if "--fixed" in sys.argv else itertools.cycle(batches())):
    if step == 3000:
        break
