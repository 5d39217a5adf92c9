"""Joins two tables on a key that nearly all rows share, under a limit of 1 GiB, and dies of it. Linux only."""

import resource

resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def join(orders, visits):
    rows = []
    for country, order in orders:
        rows.extend(order + visit for place, visit in visits if place == country)
    return rows


orders = [("NL", bytes(200)) for _ in range(5000)]
visits = [("NL", bytes(200)) for _ in range(5000)]
print(len(join(orders, visits)))
