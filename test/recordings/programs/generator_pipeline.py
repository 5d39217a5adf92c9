"""The middle stage of a pipeline of generators remembers every record."""

import json
import sys

FIXED = "--fixed" in sys.argv


def read(count):
    for number in range(count):
        yield json.dumps({"id": number, "text": "word " * 400})


def parse(lines):
    raw = []
    for line in lines:
        if not FIXED:
            raw.append(line)
        yield json.loads(line)


def long_ones(records):
    return (record for record in records if len(record["text"]) > 100)


print(sum(record["id"] for record in long_ones(parse(read(8000)))))
