"""A producer fills a queue before its consumers get a turn, and they then empty it."""

import asyncio


async def produce(queue):
    for number in range(5000):
        await queue.put(b"%d" % number * 500)


async def consume(queue):
    while True:
        await queue.get()
        await asyncio.sleep(0)
        queue.task_done()


async def main():
    queue = asyncio.Queue()
    workers = [asyncio.create_task(consume(queue)) for _ in range(3)]
    await produce(queue)
    await queue.join()
    for worker in workers:
        worker.cancel()


asyncio.run(main())
