"""An asyncio service keeps its state in main's variables, which are gone once the loop is seen to have stopped."""

import asyncio
import sys

FIXED = "--fixed" in sys.argv


async def main():
    loop = asyncio.get_running_loop()
    stopped, replies = loop.create_future(), {}

    def on_message(number):
        replies[number] = f"{number:05}" * 400
        if FIXED:
            del replies[number]
        if number < 1500:
            loop.call_soon(on_message, number + 1)
        else:
            stopped.set_result(None)

    loop.call_soon(on_message, 0)
    await stopped


asyncio.run(main())
