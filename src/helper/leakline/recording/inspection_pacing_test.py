import pytest

from leakline.recording.inspection_pacing import InspectionPacing, PeakWatch

MIB = 1 << 20


def timer_needs(age, is_in_phase=True, is_idle=False, room=None, is_worker=False):
    return InspectionPacing(0.0, is_worker).growth_for_timer_walk(age, is_in_phase, is_idle, room)


@pytest.mark.parametrize(
    ("growth", "room", "walks"),
    [
        (300 * MIB, 20_000 * MIB, False),
        (300 * MIB, None, False),
        (40 * MIB, 200 * MIB, True),
        (1024 * MIB, 20_000 * MIB, True),
        (1024 * MIB, None, True),
        (1000, 0, False),
    ],
)
def test_a_young_phase_is_walked_early_only_when_memory_may_run_out(growth, room, walks):
    assert (growth >= timer_needs(5.0, room=room)) == walks


def test_an_old_phase_an_idle_server_and_a_worker_are_walked_for_slow_growth():
    assert max(timer_needs(61.0), timer_needs(5.0, is_idle=True), timer_needs(0.5, is_worker=True)) < MIB


def test_many_like_entries_pay_for_few_walks():
    pacing, walks = InspectionPacing(0.0, is_worker=False), 0
    for _ in range(1000):
        if pacing.growth_for_entry_walk("loop", 100, 1.0) <= 10 * MIB:
            pacing.entry_was_walked(1.0, 10 * MIB)
            walks += 1
    assert walks == 3
    assert pacing.growth_for_entry_walk("loop", 3, 1000.0) < MIB


def test_a_peak_counts_once_it_has_lasted_and_again_when_it_is_far_higher():
    watch = PeakWatch()
    assert [watch.has_lasting_peak(size * MIB, size * MIB, now) for now, size in enumerate([100, 200, 205, 205])] == [
        False,
        False,
        False,
        True,
    ]
    watch.listed(205 * MIB)
    assert not any(watch.has_lasting_peak(250 * MIB, 250 * MIB, now) for now in (10, 20))
    assert any(watch.has_lasting_peak(400 * MIB, 400 * MIB, now) for now in (30, 40))
