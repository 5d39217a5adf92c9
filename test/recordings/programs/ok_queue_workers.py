"""Threads take jobs from a queue and put their results on a list, which the main thread sorts."""

import hashlib
import queue
import threading

jobs, results = queue.Queue(), []


def work():
    while (job := jobs.get()) is not None:
        results.append((hashlib.pbkdf2_hmac("sha1", job, b"s", 60).hex(), len(job)))


threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for number in range(8000):
    jobs.put(b"%d" % number * 50)
for _ in threads:
    jobs.put(None)
for thread in threads:
    thread.join()
print(sorted(results)[0])
