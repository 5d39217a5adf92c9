from leakline.notebook.true_lines import shifts_of, start_in, true_line


def lines_for(text, code, first_line=1):
    shifts = shifts_of(text, code, first_line)
    return [true_line(shifts, line) for line in range(1, code.count("\n") + 1)]


def test_blank_lines_at_the_top_are_counted():
    assert lines_for("\n  \r\na = 1\n\nb = 2", "a = 1\n\nb = 2\n") == [3, 4, 5]


def test_a_continued_magic_takes_several_lines_and_continued_python_does_not():
    text = "a = 1 + \\\n  2\n!ls \\\n  -l \\\n  -a\nb = 2"
    code = "a = 1 + \\\n  2\nget_ipython().system('ls -l -a')\nb = 2\n"
    assert lines_for(text, code, first_line=10) == [10, 11, 12, 15]


def test_a_scripts_cell_begins_after_its_marker():
    assert start_in("# %% load\n\nrows = []\n", "rows = []\n") == 2
    assert start_in("# %%\n\nrows = []\n", "\nrows = []\n") == 1
