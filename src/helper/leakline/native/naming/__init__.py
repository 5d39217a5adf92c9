"""Names for native calls. It runs in a process of its own, never in the program."""
