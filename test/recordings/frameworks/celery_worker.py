"""A Celery worker with two processes, over a folder as its broker. One task remembers every thumbnail."""

import os
import sys
import zlib

from celery import Celery
from celery.signals import task_postrun

FIXED = "--fixed" in sys.argv
MAIN = os.getpid()
os.makedirs("queue", exist_ok=True)
app = Celery("shop", broker="filesystem://")
app.conf.broker_transport_options = {"data_folder_in": "queue", "data_folder_out": "queue", "polling_interval": 0.05}
app.conf.worker_prefetch_multiplier = 0
thumbnails = {}


@app.task(name="resize")
def resize(number):
    picture = os.urandom(40_000)
    if not FIXED:
        thumbnails[number] = picture
    return len(zlib.compress(picture))


@app.task(name="notify")
def notify(number):
    return f"order {number} is ready"


@task_postrun.connect
def stop_after_the_last(args, **details):
    if args == [-1]:
        os.kill(MAIN, 15)


if "--send" in sys.argv:
    import time

    time.sleep(2)
    for number in [*range(600), -1]:
        (resize if number % 2 == 0 else notify).delay(number)
        time.sleep(0.005)
else:
    import subprocess

    subprocess.Popen([sys.executable, "-I", __file__, "--send"])
    app.worker_main(["worker", "--concurrency=2", "--without-gossip", "--without-mingle", "--without-heartbeat"])
