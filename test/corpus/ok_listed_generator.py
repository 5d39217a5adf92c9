"""Built-in calls gather what generators yield. Until each returns, only C code refers to its collection."""

import collections
import json


def rows():
    for number in range(3000):
        yield {"id": number, "text": f"{number:05}" * 200}


def words():
    for number in range(20_000):
        yield f"{number:05}" * 20


data = list(rows())
counts = collections.Counter(words())
print(len(json.dumps(data)), len(counts.most_common(3)))
