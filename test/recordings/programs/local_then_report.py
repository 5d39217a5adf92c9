"""A function keeps every page for nothing, and a brief loop then prints its counts."""

import collections
import sys
import zlib

FIXED = "--fixed" in sys.argv


def crawl():
    pages, counts = [], collections.Counter()
    for number in range(3000):
        page = b"%5d" % number * 2000
        counts[zlib.crc32(page) % 30] += 1
        if not FIXED:
            pages.append(page)
    return counts


for key, count in crawl().items():
    print(key, count)
