"""Each message leaves a timer in the event loop, which `asyncio.run` empties as it returns."""

import asyncio
import sys


async def main():
    loop = asyncio.get_running_loop()
    stopped = loop.create_future()

    def on_message(number):
        timeout = loop.call_later(3600, print, f"{number:05}" * 400)
        if "--fixed" in sys.argv:
            timeout.cancel()
        if number < 3000:
            loop.call_soon(on_message, number + 1)
        else:
            stopped.set_result(None)

    loop.call_soon(on_message, 0)
    await stopped


asyncio.run(main())
