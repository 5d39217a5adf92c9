"""The leak is in the loop's iterator, which has no name and is freed before the loop is seen to end."""

import sys


class Reader:
    def __init__(self):
        self.number, self.lines = 0, []

    def __iter__(self):
        return self

    def __next__(self):
        self.number += 1
        if self.number > 3000:
            raise StopIteration
        line = f"{self.number:05}" * 400
        if "--fixed" not in sys.argv:
            self.lines.append(line)
        return line


total = 0
for line in Reader():
    total += len(line)
print(total)
