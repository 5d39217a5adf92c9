"""A hundred thousand coroutines in flight at once."""

import asyncio


async def fetch(page):
    parts = []
    for part in range(3):
        await asyncio.sleep(0)
        parts.append(page + part)
    return sum(parts)


async def crawl():
    return sum(await asyncio.gather(*map(fetch, range(100_000))))


asyncio.run(crawl())
