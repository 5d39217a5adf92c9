from sys import _current_frames


def main_thread() -> int:
    """The oldest that runs Python. A recording that begins in a running program does so on another."""
    return list(_current_frames())[-1]
