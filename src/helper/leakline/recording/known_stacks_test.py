from ..engines.engine import Changes
from ..engines.stack_table import StackTable
from .known_stacks import KnownStacks

MAIN, LOAD, IMPORT = ("app.py", 1, "<module>"), ("app.py", 5, "load"), ("<frozen importlib._bootstrap>", 9, "_find")


def from_tracer(frames, stacks):
    changes = Changes()
    changes.frames, changes.stacks = frames, stacks
    return changes


def test_follows_the_stacks_of_both_sources_in_a_child_whose_ids_do_not_start_at_one():
    known, table = KnownStacks(), StackTable()
    known.add(from_tracer([(7, *MAIN)], [500, 0, 7]))
    in_python = table.intern([LOAD], parent=500)
    known.add(table.take_unreported())
    known.add(from_tracer([(8, *IMPORT)], [501, 500, 8, 502, 0, 8]))
    assert known.frames_of(in_python) == [LOAD, MAIN]
    assert (known.frames_of(501), known.frames_of(502)) == ([IMPORT, MAIN], [IMPORT])
    assert known.imports == {501, 502}
    assert [known.frames_of(unknown) for unknown in (0, 499, 503, -2)] == [[]] * 4
