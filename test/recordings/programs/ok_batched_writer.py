"""Rows wait in a batch until it is full, and the run ends in the middle of one."""

import json
import os

batch = []
with open(os.devnull, "w") as sink:
    for number in range(27_000):
        batch.append({"id": number, "text": str(number) * 30})
        if number % 10_000 == 9999:
            json.dump(batch, sink)
            batch = []
