"""Follows the cells that an IPython kernel runs."""
