"""Writes a report into a buffer, and a second one into a string."""

import hashlib
import io

buffer, text = io.StringIO(), ""
for number in range(40_000):
    buffer.write(f"{number:>10} {'x' * 80}\n")
    text += f"{number},"
print(hashlib.sha1((buffer.getvalue() + text).encode()).hexdigest())
