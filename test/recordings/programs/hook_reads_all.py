"""One callback gathers outputs, and another summarises them all now and then, without clearing them."""

import sched
import sys

FIXED = "--fixed" in sys.argv


class Model:
    def __init__(self):
        self.outputs = []

    def on_step(self):
        self.outputs.append(bytes(10_000))

    def on_epoch_end(self):
        print(sum(output[0] for output in self.outputs))
        if FIXED:
            self.outputs.clear()


def schedule(model, clock):
    for step in range(1500):
        clock.enterabs(step - 9999, 0, model.on_step)
        if step % 100 == 99:
            clock.enterabs(step - 9999, 1, model.on_epoch_end)


model, clock = Model(), sched.scheduler()
schedule(model, clock)
clock.run()
