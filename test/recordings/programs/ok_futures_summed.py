"""Collects the results of futures as they finish, and then adds them up."""

from concurrent.futures import ThreadPoolExecutor, as_completed


def measure(number):
    return sum(range(number % 500)) * 1.5


with ThreadPoolExecutor(4) as pool:
    futures = [pool.submit(measure, number) for number in range(20_000)]
    results = []
    for future in as_completed(futures):
        results.append(future.result())
print(sum(results))
