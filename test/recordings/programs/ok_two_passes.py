"""Each of twelve files is read into a list, processed, and let go."""

import json
import statistics


def process(number):
    records = []
    for index in range(2000 + 300 * number):
        records.append(json.loads(f'{{"id": {index}, "value": {index * 0.5}}}'))
    return statistics.fmean(record["value"] for record in records)


for number in range(12):
    print(process(number))
