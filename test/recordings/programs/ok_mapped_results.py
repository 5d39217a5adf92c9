"""The results of `map` and the keys of `sorted` last only as long as their statement."""

import json


def render(number):
    return f"{number:05}" * 400


def sort_key(number):
    return f"{-number:05}" * 400


print(len(json.dumps(list(map(render, range(3000))))))
print(sorted(range(3000), key=sort_key)[0])
