"""Adds up the rows of a file by customer, and writes a report."""

import csv
import io
import random
from collections import Counter

source = io.StringIO("".join(f"c{random.randrange(60_000)},{random.random()}\n" for _ in range(80_000)))
totals, orders = {}, Counter()
for customer, amount in csv.reader(source):
    totals[customer] = totals.get(customer, 0) + float(amount)
    orders[customer] += 1
for customer, count in orders.most_common():
    print(customer, count, totals[customer])
