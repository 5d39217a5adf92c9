"""Loads rows of twelve columns, and uses two."""

import csv
import dataclasses


@dataclasses.dataclass
class Table:
    name: str
    rows: list


def lines():
    yield ",".join(f"column{index}" for index in range(12))
    for number in range(8000):
        yield ",".join(str(number * index + 1000) for index in range(12))


def load():
    table = Table("sales", [])
    for row in csv.DictReader(lines()):
        table.rows.append(row)
    return table


table = load()
total = 0
for row in table.rows:
    total += int(row["column1"]) * int(row["column2"])
print(total)
