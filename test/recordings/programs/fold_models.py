"""Each of five folds makes a model that registers itself for good."""

import sys

import numpy

FIXED = "--fixed" in sys.argv


class Model:
    registry = []

    def __init__(self):
        self.weights = numpy.ones((1000, 1000))
        if not FIXED:
            self.registry.append(self)

    def fit(self):
        for _ in range(40):
            self.weights *= 0.99
        return float(self.weights.mean())


scores = []
for _fold in range(5):
    scores.append(Model().fit())
print(sum(scores) / 5)
