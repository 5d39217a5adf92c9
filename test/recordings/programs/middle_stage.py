"""The second of three stages keeps each document for an audit that never happens."""

import sys
import zlib

FIXED = "--fixed" in sys.argv
audit = []


def download():
    return [zlib.compress(b"%d" % number * 2500) for number in range(1000, 4000)]


def transform(packed):
    sizes = []
    for each in packed:
        document = zlib.decompress(each)
        if not FIXED:
            audit.append(document)
        sizes.append(len(document))
    return sizes


def upload(sizes):
    for size in sizes * 3:
        zlib.compress(bytes(size))


upload(transform(download()))
