import pytest

from leakline.heap.source.limits import limit_of
from leakline.heap.source.syntax import SourceTree, parse_quietly


def limit(source):
    tree = SourceTree("app.py", parse_quietly(source.encode()))
    nodes = tree.mentions_of("cache", tree.root) + tree.attributes.get("cache", [])
    return limit_of([(tree, node) for node in nodes], {"LIMIT": 50, "size": 70})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if len(cache) > LIMIT:\n    cache.popitem()", 50),
        ("while len(self.cache) >= self.size:  # full\n    del self.cache[oldest]", 70),
        ("if len(cache) > 10_000: cache.clear()", 10_000),
        ("if LIMIT < len(cache):\n    cache.pop(0)", 50),
        ("if len(cache) > 2 * LIMIT:\n    cache = cache[LIMIT:]", 100),
        ("if len(cache) > 10**3:\n    heapq.heappop(cache)", 1000),
        ("if is_late or len(cache) == size:\n    cache[:] = []", 70),
        ("if size is not None and len(cache) > size:\n    cache.popitem()", 70),
        ("if len(self.cache) > size:\n    self.flush()\ndef flush(self):\n    self.cache = []", 70),
        ("if len(cache) > size:\n    full, cache = cache, []", 70),
        ("if len(cache) > size:\n    cache = sorted(cache)[:size]", 70),
        ("if len(cache) > size:\n    cache = heapq.nlargest(size, cache)", 70),
        ("if (\n    len(cache)\n    > size\n):\n    cache.pop()", 70),
        ("del cache[:-LIMIT]", 50),
        ("self.cache = self.cache[-self.size :]", 70),
        ("if len(cache) < size:\n    cache.append(x)\nelse:\n    cache[spot] = x", 70),
        ("if len(cache) < size:\n    cache[key] = x", 70),
        ("cache[step % LIMIT] = x", 50),
        ("self.cache[self.at] = x\nself.at = (self.at + 1) % self.size", 70),
    ],
)
def test_finds_the_limit(source, expected):
    assert limit(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "if len(cache) > LIMIT:\n    print('large')\ncache.pop(key)",
        "if len(cache) > LIMIT:\n    other.clear()",
        "if len(cache) > LIMIT:\n    other_cache.clear()",
        "if len(other) > LIMIT:\n    cache.clear()",
        "if len(cache) > LIMIT and is_idle():\n    cache.clear()",
        "if len(cache) > UNKNOWN:\n    cache.clear()",
        "if len(cache) > self.settings.size:\n    cache.clear()",
        "if len(cache) > 9**9999999999:\n    cache.clear()",
        "if len(cache) > 0:\n    cache.pop()",
        "if len(cache) > LIMIT:\n    report()\ndef report():\n    print(cache)\ndef reset():\n    cache.clear()",
        "if len(cache) > LIMIT:\n    send(cache=cache)",
        "# if len(cache) > LIMIT:\n#     cache.clear()",
        "if len(cache) > LIMIT:\n    cache = sorted(cache)",
        "if len(cache) > LIMIT:\n    cache[:] = cache[::-1]",
        "if len(cache) > LIMIT:\n    cache = [each for each in cache if each]",
        "if len(cache) > LIMIT:\n    print('cache.clear()')",
        "if len(cache) > LIMIT:\n    reset()\ndef reset():\n    cache = []",
        "if len(cache) < size or is_rare:\n    cache.append(x)",
        "last = cache[-LIMIT:]",
        "if len(cache) < size:\n    cache.append(x)\ncache.append(y)",
        "if len(cache) < size:\n    cache[key] = x\nelse:\n    cache[other] = x",
        "cache[step % LIMIT] = x\ncache[step] = y",
    ],
)
def test_finds_none(source):
    assert limit(source) is None
