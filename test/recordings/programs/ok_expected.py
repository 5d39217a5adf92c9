"""The author keeps each loss on purpose, and says so."""

losses = []  # leakline: expected
for step in range(20_000):
    losses.append(1 / (step + 1))
