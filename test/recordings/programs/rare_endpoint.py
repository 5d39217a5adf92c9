"""One call in forty makes a report that stays."""

import sched
import sys

FIXED = "--fixed" in sys.argv
reports = {}


def ping(number):
    return str(number) * 10


def report(number):
    reports[0 if FIXED else number] = bytes(500_000)


clock = sched.scheduler()
for number in range(2000):
    clock.enterabs(number - 9999, 0, report if number % 40 == 0 else ping, (number,))
clock.run()
