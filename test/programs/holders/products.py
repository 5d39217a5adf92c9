"""Stages that each fill a container. A comment on the allocating line gives its trend."""

import dataclasses
import json
import sched

SIZE = 20_000
ROUNDS = 60


@dataclasses.dataclass
class Result:
    score: int
    outputs: bytes


def load():
    rows = []
    for number in range(ROUNDS):
        rows.append(bytes(SIZE + number))  # kept
    return rows


class Table:
    def __init__(self):
        self.texts = {}
        for number in range(ROUNDS):
            self.texts[number] = "x" * (SIZE + number)  # kept

    def longest(self):
        return max(self.texts.values())


class Client:
    def __init__(self):
        self.responses = []

    def get(self, number):
        self.responses.append(bytes(SIZE + number))  # leak

    def dump(self):
        return b"".join(self.responses)


def fetch(client):
    for number in range(ROUNDS):
        client.get(number)
    return len(client.responses)


def evaluate(results):
    for epoch in range(ROUNDS):
        results.append(Result(epoch, bytes(SIZE + epoch)))  # leak
    return max(result.score for result in results)


def export():
    records = []
    for number in range(ROUNDS):
        records.append({"text": "x" * (SIZE + number)})  # kept
    json.dumps({"records": records})
    serve()


def serve():
    sessions, clock = {}, sched.scheduler()

    def handle(number):
        sessions[number] = bytes(SIZE + number)  # leak
        return sessions[number]

    for number in range(ROUNDS):
        clock.enter(0, 0, handle, (number,))
    clock.run()


def main():
    rows, table, client = load(), Table(), Client()
    results = []
    fetch(client)
    evaluate(results)
    export()
    return len(rows), table.longest()


main()
