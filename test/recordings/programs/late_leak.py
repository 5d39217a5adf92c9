"""Nothing leaks until the service that it calls goes down, two thirds of the way through."""

import sys

FIXED = "--fixed" in sys.argv
retries = []
for number in range(9000):
    message = b"%5d" % number * 1000
    if number > 6000 and not FIXED:
        retries.append(message)
