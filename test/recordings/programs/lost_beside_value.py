"""A generator loses a reference on each turn, while `list` gathers what it yields."""

import ctypes
import sys


def lengths():
    for number in range(2000):
        text = f"{number:05}" * 400
        if "--fixed" not in sys.argv:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(text))
        yield len(text)


print(sum(list(lengths())))
