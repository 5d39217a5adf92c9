"""All that this prints could show that its loops and calls are counted."""

import cProfile
import pstats
import sys
import threading
import traceback
import weakref


class Thing:
    pass


class Source:
    def __init__(self, name, fails=False):
        self.name, self.fails, self.count = name, fails, 0

    def __iter__(self):
        return self

    def __next__(self):
        self.count += 1
        if self.count > 300:
            raise ValueError(sys._getframe(1).f_code.co_name) if self.fails else StopIteration
        return self.count

    def __eq__(self, other):
        print("compared")

    def __del__(self):
        print("dropped", self.name, self.count, sys._getframe(1).f_code.co_name)


def numbers():
    try:
        for n in range(1000):
            yield n
            if n == 400:
                raise KeyError(n)
    finally:
        print("closed")


def exhausts():
    things = []
    for _ in Source("exhausted"):
        thing = Thing()
        things.append(weakref.ref(thing))
    else:
        print("alive", sum(each() is not None for each in things))


def keeps_none():
    things, most = [], 0
    for _ in range(300):
        thing = Thing()
        things.append(weakref.ref(thing))
        most = max(most, sum(each() is not None for each in things[:-2]))
    print("outlived", most)


def holds_locals():
    early = 1
    variables = locals()
    for n in range(300):
        n += variables["early"]


def returns():
    for n in Source("returned"):
        if n == 200:
            return n


def breaks():
    for n in numbers():
        if n == 300:
            break
    print("after")


def raises():
    for n in range(300):
        n += 1
        1 / (n - 250)


def source_fails():
    for _ in Source("failed", fails=True):
        pass


def generator_fails():
    for _ in numbers():
        pass


def keeps_locals(host="h", port=80):
    for name, value in locals().items():
        print(name, value)
    settings = locals()
    for epoch in range(300):
        port += epoch
    return sorted(settings)


def frees_at_once():
    for n in range(2):
        source = Source(n)
        del source
        print("after")


def frees_arguments():
    def consume(source, other=None):
        del source, other
        print("consumed")

    consume(Source("first"))
    for n in range(2):
        consume(Source(n), other=Source("named"))


def cleans_up_at_the_limit():
    path, cyclic = [], [[]]
    cyclic.append(cyclic)

    def visit(node):
        for child in node:
            path.append(child)
            try:
                visit(child)
            finally:
                path.pop()

    for _ in range(20):
        try:
            visit(cyclic)
        except RecursionError:
            pass
    return len(path)


def recurses_deeply():
    def down(steps):
        return next(steps, False) and down(steps)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(300_000)
    try:
        # Before 3.11 each call takes C stack.
        return down(iter([True] * (40_000 if sys.version_info >= (3, 11) else 3000)))
    finally:
        sys.setrecursionlimit(limit)


def shares_a_closure():
    total, lock = 0, threading.Lock()

    def add():
        nonlocal total
        for _ in range(5000):
            with lock:
                total += 1

    sys.setswitchinterval(1e-5)
    threads = [threading.Thread(target=add) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return total


def profiles_itself():
    def work():
        for n in range(300):
            abs(n)

    with cProfile.Profile() as profile:
        work()
    return sorted((name, row[0]) for (_, _, name), row in pstats.Stats(profile).stats.items())


for habit in (
    exhausts,
    keeps_none,
    holds_locals,
    returns,
    breaks,
    raises,
    source_fails,
    generator_fails,
    keeps_locals,
    frees_at_once,
    frees_arguments,
    cleans_up_at_the_limit,
    recurses_deeply,
    shares_a_closure,
    profiles_itself,
):
    try:
        print(habit())
    except Exception:
        print(traceback.format_exc())
print(sys.gettrace(), getattr(threading, "_trace_hook", None))
