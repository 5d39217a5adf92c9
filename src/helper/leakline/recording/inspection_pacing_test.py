import pytest

from leakline.recording.inspection_pacing import EarlyWalks, InspectionPacing, PeakWatch

MIB = 1 << 20


def timer_needs(age, is_in_loop=True, is_idle=False, room=None, is_worker=False, queued=0.0, is_paid_for=True):
    return InspectionPacing(0.0, is_worker).growth_for_timer_walk(age, queued, is_in_loop, is_idle, is_paid_for, room)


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
def test_a_young_loop_is_walked_early_only_when_memory_may_run_out(growth, room, walks):
    assert (growth >= timer_needs(5.0, room=room)) == walks


def test_an_old_loop_an_idle_server_and_a_worker_are_walked_for_slow_growth():
    assert max(timer_needs(61.0), timer_needs(5.0, is_idle=True), timer_needs(0.5, is_worker=True)) < MIB


def test_many_like_entries_pay_for_one_walk_and_a_far_longer_one_for_another():
    pacing = InspectionPacing(0.0, is_worker=False)
    assert sum(pacing.entry_deserves_one(1.0, 10 * MIB, unseen=0) for _ in range(1000)) == 1
    assert pacing.entry_deserves_one(1000.0, 1000, unseen=0)


def test_the_first_stages_get_a_walk_each_however_brief():
    pacing = InspectionPacing(0.0, is_worker=False)
    assert [pacing.entry_deserves_one(1 / stage, MIB, unseen=MIB) for stage in range(1, 11)].count(True) == 8


def test_a_peak_counts_once_it_has_lasted_and_again_when_it_is_far_higher():
    watch = PeakWatch()

    def lasts(*sizes, start):
        return [watch.has_lasting_peak(size * MIB, size * MIB, now, now, 0, 0) for now, size in enumerate(sizes, start)]

    assert lasts(100, 200, 205, 205, start=0) == [False, False, False, True]
    watch.listed(205 * MIB)
    assert not any(lasts(250, 250, 250, start=10))
    assert any(lasts(400, 400, 400, start=20))


@pytest.mark.parametrize(("busy", "queued", "lasts"), [(0.0, 0.0, True), (0.5, 0.0, False), (0.1, 0.9, False)])
def test_an_idle_program_need_not_stay_as_long_at_its_peak(busy, queued, lasts):
    watch = PeakWatch()
    watch.has_lasting_peak(100 * MIB, 100 * MIB, 0.0, 0.0, 0.0, 0.0)
    assert watch.has_lasting_peak(100 * MIB, 100 * MIB, 1.0, busy, queued, 0.0) == lasts


def test_time_in_the_queue_for_a_core_does_not_age_a_program():
    assert timer_needs(61.0) < MIB < timer_needs(61.0, queued=50.0)


def test_each_walk_on_the_timer_has_to_be_paid_for_before_the_next():
    pacing = InspectionPacing(0.0, is_worker=False)
    pacing.end_timer_walk(2.0, is_whole=True)
    assert pacing.work_that_pays_for_one(0) == 20
    assert timer_needs(61.0, is_idle=True, is_paid_for=False) < MIB < timer_needs(61.0, is_paid_for=False)


def test_a_busy_program_pays_for_the_walk_of_a_larger_heap_with_more_work():
    pacing, watch = InspectionPacing(0.0, is_worker=False), PeakWatch()
    small, large = pacing.work_that_pays_for_one(50_000), pacing.work_that_pays_for_one(5_000_000)
    watch.has_lasting_peak(100 * MIB, 100 * MIB, 0.0, 0.0, 0.0, 0.0)
    at_three_seconds = [watch.has_lasting_peak(100 * MIB, 100 * MIB, 3.0, 3.0, 0.0, price) for price in (small, large)]
    assert at_three_seconds == [True, False]


def test_a_phase_is_looked_into_at_doubling_rises_and_walked_once():
    early = EarlyWalks(is_worker=False)
    assert not early.has_risen("a", 3, 10 * MIB)
    assert [kib for kib in range(500) if early.has_risen("a", 100, 10 * MIB + kib * 1024)] == [0, 64, 192, 448]
    assert not early.deserves_one("a", 1024, 50_000) and not early.deserves_one("a", MIB, 5_000_000)
    assert early.deserves_one("a", MIB, 50_000) and not early.has_risen("a", 100, 1000 * MIB)
    assert early.has_risen("b", 100, 1000 * MIB)
    assert not EarlyWalks(is_worker=True).has_risen("a", 100, 1000 * MIB)
