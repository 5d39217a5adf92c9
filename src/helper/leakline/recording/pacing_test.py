from leakline.recording.pacing import TimerPacing


def timer_snapshots(seconds, cost_of, awaits_boundary):
    pacing, costs = TimerPacing(0.0, pays_for_changes_only=True), []
    for tick in range(int(seconds * 40)):
        if pacing.is_due(tick / 40, 0, awaits_boundary):
            costs.append(cost_of(len(costs)))
            pacing.taken(tick / 40, costs[-1], at_boundary=False)
    return costs


def test_one_costly_snapshot_leaves_a_short_iteration_enough_for_a_verdict():
    assert len(timer_snapshots(1, lambda count: 0.01 if count == 0 else 0.0005, awaits_boundary=True)) >= 12


def test_costly_snapshots_get_little_time_only_where_a_boundary_will_come():
    assert sum(timer_snapshots(60, lambda _: 0.05, awaits_boundary=True)) < 0.75
    assert sum(timer_snapshots(60, lambda _: 0.05, awaits_boundary=False)) > 2
