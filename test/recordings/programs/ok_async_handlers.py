"""An asyncio server has many requests in flight, and keeps nothing of them."""

import asyncio


async def handle(reader, writer):
    body = await reader.readline() * 500
    await asyncio.sleep(0.002)
    writer.write(b"%d\n" % len(body))
    writer.close()


async def client(port):
    for number in range(40):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"request %d\n" % number)
        await reader.readline()
        writer.close()


async def main():
    async with await asyncio.start_server(handle, "127.0.0.1", 0) as server:
        await asyncio.gather(*[client(server.sockets[0].getsockname()[1]) for _ in range(20)])


asyncio.run(main())
