"""Each connection subscribes to a topic, and never leaves."""

import asyncio
import sys

FIXED = "--fixed" in sys.argv
subscribers = set()


class Session:
    def __init__(self):
        self.buffer = bytearray(8192)


async def handle(reader, writer):
    session = Session()
    subscribers.add(session)
    await reader.readline()
    writer.close()
    if FIXED:
        subscribers.discard(session)


async def client(port):
    for _ in range(60):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"hello\n")
        await reader.read()
        writer.close()


async def main():
    async with await asyncio.start_server(handle, "127.0.0.1", 0) as server:
        await asyncio.gather(*(client(server.sockets[0].getsockname()[1]) for _ in range(10)))
    print(len(subscribers))


asyncio.run(main())
