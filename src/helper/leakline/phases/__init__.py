"""Counts what repeats in the program, and has snapshots taken at its boundaries. The counting itself is in C."""
