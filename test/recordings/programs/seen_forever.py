"""A consumer drops duplicates, and never forgets an id."""

import sys
import uuid

FIXED = "--fixed" in sys.argv


def messages():
    for _ in range(60_000):
        yield {"id": uuid.uuid4().hex}


class Consumer:
    def __init__(self):
        self.seen = set()

    def run(self):
        for message in messages():
            if message["id"] not in self.seen:
                self.seen.add(message["id"])
            if FIXED and len(self.seen) > 1000:
                self.seen.clear()


Consumer().run()
