from leakline.recording.suspects import GrowthTracker

IMPORT = 9


def is_import(stack):
    return stack == IMPORT


def tracker_of(*samples):
    """Each sample maps stacks to their change in bytes. None begins a phase."""
    growth = GrowthTracker(0)
    for now, sample in enumerate(samples, 1):
        if sample is None:
            growth.restart_window(now)
        else:
            growth.add([number for stack, size in sample.items() for number in (stack, 0, size, 1)], now)
    return growth


def unexplained(growth, since=0):
    return growth.unexplained_bytes(is_import, since)


def test_temporaries_and_single_steps_call_for_no_walk():
    assert unexplained(tracker_of({1: 10, 2: 10**8}, *[{1: 5000}, {1: -5000}] * 9, {1: 5000})) == 0


def test_growth_calls_for_one_walk_and_then_only_for_what_comes_after():
    growth = tracker_of(*[{1: 100}] * 5)
    assert unexplained(growth) == growth.unseen_bytes(is_import, 0) == 500
    growth.mark_explained()
    assert unexplained(growth) == 0
    growth.add([1, 0, 100, 1], 6)
    assert (unexplained(growth), growth.unseen_bytes(is_import, 0)) == (100, 0)


def test_an_earlier_phase_is_still_explained_by_a_later_walk():
    growth = tracker_of(*[{1: 100}] * 5, None, *[{2: 10}] * 5)
    assert unexplained(growth, since=6) == 50
    assert [each.stack for each in growth.suspects()] == [2]
    assert [each.stack for each in growth.suspects_to_explain(is_import)] == [1, 2]


def test_a_recursion_is_steady_only_in_sum():
    assert unexplained(tracker_of(*({10 + level: 10_000} for level in range(10)))) == 100_000


def test_an_import_counts_only_where_a_phase_repeats_it():
    assert unexplained(tracker_of(*[{IMPORT: 1000}] * 5)) == 0
    assert unexplained(tracker_of(None, *[{IMPORT: 1000}] * 5, *[{}] * 9)) == 0
    assert unexplained(tracker_of(None, *[{IMPORT: 1000}] * 5)) == 5000
