"""All the tasks start at once, and most of them then wait for the semaphore."""

import asyncio
import hashlib


async def main():
    limit = asyncio.Semaphore(10)

    async def fetch(number):
        async with limit:
            await asyncio.sleep(0.001)
            return hashlib.pbkdf2_hmac("sha256", b"%d" % number, b"salt", 1000).hex()

    return await asyncio.gather(*[fetch(number) for number in range(2000)])


print(len(set(asyncio.run(main()))))
