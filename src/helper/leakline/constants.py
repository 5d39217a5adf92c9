"""Shared with the reader, which defines and explains them. test/records writes this file."""

FORMAT_VERSION = 2
FEWEST_STEPS = 3
PYTHON = 0
NATIVE = 1
DEVICE = 2
