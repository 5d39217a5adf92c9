"""Pool workers keep every tile that they render, while the parent gathers checksums."""

import multiprocessing
import sys
import time

FIXED = "--fixed" in sys.argv
tiles = {}


def render(number):
    tile = bytes([number % 256]) * 50_000
    if not FIXED:
        tiles[number] = tile
    time.sleep(0.003)
    return sum(tile[:100])


if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool:
        sums = list(pool.imap_unordered(render, range(800), chunksize=4))
    print(sum(sums))
