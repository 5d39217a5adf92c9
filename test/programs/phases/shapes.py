"""Each line that is marked with a kind and a number is a phase with that count. `ends` means that its end is seen."""

import asyncio
import multiprocessing
import sched
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def work():  # never counted
    time.sleep(0.0005)


def around_hot_loops():
    n = 0
    while n < 100:  # loop 100 ends
        n += 1
        work()
        try:
            for m in range(7000):
                if m == 6000 and n % 3 == 0:
                    break
                n // (m - 6500 or n % 3 - 1)
        except ZeroDivisionError:
            pass


def with_a_handler_and_continue():
    for n in range(100):  # loop 100 ends
        work()
        if n % 5 == 0:
            continue
        try:
            n // (n % 2)
        except ZeroDivisionError:
            pass


def train():
    for _ in range(50):  # loop 150 ends
        work()


def breaks_off():
    for n in range(999):  # loop 100 ends
        if n == 100:
            break
        work()


def raises():
    for n in range(999):  # loop 100 ends
        work()
        n // (100 - n)


async def task():  # calls 40
    for _ in range(10):  # loop 400
        await asyncio.sleep(0.005)


async def gather():
    await asyncio.gather(*[task() for _ in range(40)])


def on_thread():  # calls 20
    for _ in range(50):  # loop 1000
        work()


def job(_number):  # calls 100
    work()


def mapped(_number):  # calls 100 ends
    work()


def on_step(clock, steps):  # calls 100 ends
    work()
    if steps > 1:
        clock.enter(0, 0, on_step, (clock, steps - 1))


def in_worker(_number):  # calls 60
    time.sleep(0.003)


if sys.argv[1] == "loops":
    for _ in range(100):  # loop 100 ends
        work()
    around_hot_loops()
    with_a_handler_and_continue()
    for _epoch in range(3):  # loop 3 ends
        train()
    breaks_off()
    try:
        raises()
    except ZeroDivisionError:
        pass
else:
    asyncio.run(gather())
    threads = [threading.Thread(target=on_thread) for _ in range(20)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(job, range(100)))
    list(map(mapped, range(100)))
    clock = sched.scheduler()
    clock.enter(0, 0, on_step, (clock, 100))
    clock.run()
    pool = multiprocessing.get_context("fork").Pool(2)
    pool.map(in_worker, range(60), 1)
    pool.close()
    pool.join()
