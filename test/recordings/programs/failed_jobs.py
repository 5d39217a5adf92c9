"""The errors are printed at the end, and each pins its frame's data until then."""

import sys

FIXED = "--fixed" in sys.argv
errors = []


def process(number):
    data = bytes(200_000)
    if number % 4 == 0:
        raise ValueError(f"job {number} has {len(data)} bad bytes")


for number in range(800):
    try:
        process(number)
    except ValueError as error:
        errors.append(str(error) if FIXED else error)
for error in errors:
    print(error)
