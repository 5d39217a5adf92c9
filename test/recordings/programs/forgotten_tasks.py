"""Each message starts a task that sends heartbeats, and nothing stops it."""

import asyncio
import sys

FIXED = "--fixed" in sys.argv


async def heartbeat(state):
    while True:
        await asyncio.sleep(3600)


async def on_message(number):
    task = asyncio.create_task(heartbeat(bytes(4000)))
    await asyncio.sleep(0)
    if FIXED:
        task.cancel()


async def main():
    for number in range(2000):
        await on_message(number)


asyncio.run(main())
