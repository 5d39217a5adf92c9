"""Starts tasks with no list of them, and waits until all have finished."""

import asyncio


async def send(number):
    payload = b"%d" % number * 2000
    await asyncio.sleep(0.3)
    return len(payload)


async def main():
    for number in range(3000):
        asyncio.create_task(send(number))
    while len(asyncio.all_tasks()) > 1:
        await asyncio.sleep(0.05)


asyncio.run(main())
