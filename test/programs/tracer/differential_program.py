"""Allocates in many ways. Both engines must give the same bytes and blocks for every line marked `same`."""

import asyncio
import collections
import io
import json
import re
import threading
import zlib

COUNT = 400


class Plain:
    def __init__(self, number):
        self.number = number


class Slotted:
    __slots__ = ("number",)


def objects(kept):
    for number in range(COUNT):
        kept.append(1000**3 + number)  # same
        kept.append(str(number) * (number + 2))  # same
        kept.append(bytes(number * 7 + 2))  # same
        kept.append(bytearray(number))  # same
        kept.append(Plain(None))  # same
        kept.append(Slotted())  # same
        kept.append(set(range(number % 40)))  # same
        kept.append(collections.deque())  # same
        kept.append(threading.Lock())  # same


def resized(kept):
    text, stream = bytearray(), io.StringIO()
    for _ in range(COUNT):
        text += b"0123456789"  # same
        stream.write("0123456789")
    del text[100:]  # same
    kept.append(text)


def freed(kept):
    many = [str(number) * 30 for number in range(COUNT * 100)]  # same
    kept.extend(many[::7])


def reused(kept):
    for number in range(COUNT):
        temporary = number / 3, [number], (number, number, number)
        del temporary
        kept.append(number / 7)  # reused
        kept.append((number, None, None))  # reused


def generate():
    while True:
        yield bytes(50)  # same


def generators(kept):
    source = generate()
    for _ in range(COUNT):
        kept.append(next(source))
        kept.append(next(source))


def coroutines(kept):
    async def work(size):
        for _ in range(20):
            kept.append(bytes(size))  # same
            await asyncio.sleep(0)

    async def main():
        await asyncio.gather(*(work(size) for size in range(10, 30)))

    asyncio.run(main())


def descend(kept, depth):
    if depth:
        return descend(kept, depth - 1)
    kept.append(bytes(77))  # same


def recursion(kept):
    for depth in range(150):
        descend(kept, depth)


SIZE = 41


def leaf():
    return b"x" * SIZE  # same


def suspends():
    while True:
        yield b"x" * SIZE  # same


def plain_caller():
    return leaf()


def with_cell(unused=None):
    return plain_caller() if unused is None else lambda: unused


def with_keywords(**_):
    return plain_caller()


def suspends_with_cell(unused=None):
    while True:
        yield plain_caller() if unused is None else lambda: unused


def from_two_lines(call):
    """Between the two blocks only entering `call` allocates, and its frame has the same address both times."""
    first = call()
    second = call()
    return first, second


def deep_callers(kept, depth=6):
    if depth:
        return deep_callers(kept, depth - 1)
    for call in (leaf, suspends().__next__, plain_caller, with_cell, with_keywords, suspends_with_cell().__next__):
        for _ in range(20):
            kept.extend(from_two_lines(call))


def threads(kept):
    def work():
        for _ in range(COUNT):
            kept.append(bytes(33))  # same

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def libraries(kept):
    for number in range(50):
        kept.append(zlib.compressobj())  # same
        kept.append(re.sub("a", "bb", "a" * (number + 2)))
        kept.append(json.dumps(["x" * number]))


def long_statement(kept):
    # fmt: off
    kept.append(
        bytes(10)  # same
        .center(
            200
        )
    )
    for _ in range(3):
        try:
            raise ValueError
        except ValueError:
            kept.append(bytes(11))  # same
        finally:
            kept.append(bytes(12))  # same
    # fmt: on


def numpy_buffers(kept):
    try:
        import numpy
    except ImportError:
        return
    for number in range(50):
        kept.append(numpy.empty(number * 1000 + 3))  # same
        kept.append(numpy.zeros(number + 3))  # same
        kept[-1].resize(5000, refcheck=False)  # same


PARTS = [objects, resized, freed, reused, generators, coroutines, recursion, threads, libraries, long_statement]
PARTS += [deep_callers, numpy_buffers]
