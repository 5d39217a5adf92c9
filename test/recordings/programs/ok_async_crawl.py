"""Tasks fetch pages under a semaphore into a dict, which is then searched."""

import asyncio


async def fetch(number, limit, pages):
    async with limit:
        await asyncio.sleep(0.001)
        pages[number] = f"<p>{number}</p>" * 300


async def main():
    pages, limit = {}, asyncio.Semaphore(20)
    async with asyncio.TaskGroup() as group:
        for number in range(4000):
            group.create_task(fetch(number, limit, pages))
    print(sum(page.count("7") for page in pages.values()))


asyncio.run(main())
