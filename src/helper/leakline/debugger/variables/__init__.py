"""The rows of the Variables view."""
