import pytest

from leakline.recording.pacing import InspectionPacing, SnapshotPacing

MIB = 1 << 20


def timer_snapshots(seconds, cost_of, awaits_boundary):
    pacing, costs = SnapshotPacing(0.0, pays_for_changes_only=True), []
    for tick in range(int(seconds * 40)):
        if pacing.timer_is_due(tick / 40, 0, lambda: awaits_boundary):
            costs.append(cost_of(len(costs)))
            pacing.taken(tick / 40, costs[-1], None)
    return costs


def test_one_costly_snapshot_leaves_a_short_iteration_enough_for_a_verdict():
    assert len(timer_snapshots(1, lambda count: 0.01 if count == 0 else 0.0005, awaits_boundary=True)) >= 12


def test_costly_snapshots_get_little_time_only_where_a_boundary_will_come():
    assert sum(timer_snapshots(60, lambda _: 0.05, awaits_boundary=True)) < 0.75
    assert sum(timer_snapshots(60, lambda _: 0.05, awaits_boundary=False)) > 2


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
    needed = InspectionPacing(0.0, is_worker=False).growth_for_timer_walk(5.0, is_in_loop=True, room=room)
    assert (growth >= needed) == walks


def test_an_old_loop_and_a_worker_are_walked_for_slow_growth():
    assert InspectionPacing(0.0, is_worker=False).growth_for_timer_walk(61.0, is_in_loop=True, room=None) < MIB
    assert InspectionPacing(0.0, is_worker=True).growth_for_timer_walk(0.5, is_in_loop=True, room=None) < MIB
