"""A loop fills two lists through a second name, and later code reads them by their first."""

import types


def build(**options):
    data = types.SimpleNamespace(train=[], test=[])
    for number in range(options["size"]):
        part = data.test if number % 5 == 0 else data.train
        part.append((number, [float(number + k) for k in range(20)]))
    return {"data": data, "options": options}


def fit(job):
    weight = 0.0
    for _ in range(3):
        for label, features in job["data"].train:
            weight += sum(features) * 1e-9 * label
    return weight, sum(features[0] for _, features in job["data"].test)


print(fit(build(size=12_000)))
