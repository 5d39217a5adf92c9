"""Loads the ids that are blocked, and then filters a stream by them."""

import hashlib

blocked = set()
for number in range(40_000):
    blocked.add(hashlib.md5(b"%d" % (3 * number)).hexdigest())
passed = 0
for number in range(60_000):
    if hashlib.md5(b"%d" % number).hexdigest() not in blocked:
        passed += 1
print(passed)
