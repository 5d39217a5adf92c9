"""Finds the user's loops and counts their iterations, with no change to their code objects."""
