"""A function keeps every batch in a local variable, and a later stage runs after it has returned."""

import hashlib
import sys

FIXED = "--fixed" in sys.argv


def train():
    seen = []
    for step in range(600):
        batch = hashlib.pbkdf2_hmac("sha256", b"%d" % step, b"salt", 300) * 2000
        seen.append(None if FIXED else batch)
    return len(seen)


def evaluate():
    for step in range(600):
        hashlib.pbkdf2_hmac("sha256", b"%d" % step, b"salt", 300)


train()
evaluate()
