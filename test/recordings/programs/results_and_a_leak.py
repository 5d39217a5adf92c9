"""One loop gathers its results, which it saves, and also adds a log handler each time round."""

import io
import json
import logging
import sys

FIXED = "--fixed" in sys.argv
results = []
for trial in range(400):
    handler = logging.StreamHandler(io.StringIO("x" * 1000))
    logging.getLogger("trials").addHandler(handler)
    results.append(f"result {trial} " * 3000)
    if FIXED:
        logging.getLogger("trials").removeHandler(handler)
json.dump(results, io.StringIO())
