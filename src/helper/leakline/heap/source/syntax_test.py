import warnings

from leakline.heap.source.syntax import parse_quietly

NOISY = b'pattern = "\\d"\n'


def test_shows_no_warning_and_leaves_those_of_the_program_alone():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default")
        filters = list(warnings.filters)
        for _ in range(2):
            warnings.warn("once", stacklevel=1)
            assert parse_quietly(NOISY) is not None
        assert warnings.filters == filters
    assert [str(each.message) for each in shown] == ["once"]


def test_parses_where_warnings_are_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert parse_quietly(NOISY) is not None


def test_takes_a_file_as_it_was_saved():
    assert parse_quietly(b"\xef\xbb\xbfrows = []\r\n") is not None
    assert parse_quietly(b"# coding: latin-1\nname = '\xe9'\n") is not None
    assert parse_quietly(b"rows = [\n") is None
