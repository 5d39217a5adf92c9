"""Each task leaks into a variable of its own, which goes as that task ends."""

import asyncio
import sys


async def worker(name):
    handled = []
    for number in range(1000):
        await asyncio.sleep(0.001)
        if "--fixed" in sys.argv:
            handled.clear()
        handled.append(f"{name}{number:04}" * 400)


async def main():
    await asyncio.gather(*map(worker, "abcd"))


asyncio.run(main())
