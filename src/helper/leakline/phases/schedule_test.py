from types import SimpleNamespace

import pytest

from leakline.phases.interface import Counters
from leakline.phases.phase import Phase
from leakline.phases.schedule import Schedule


def sampled_counts(loops, iterations, cost, seconds_each=1e-6):
    """For each of some loops that run one after another, the counts at which it gets a snapshot."""
    counters, now, sampled = Counters(), 0.0, []
    counters.table = [SimpleNamespace(count=0, alarm=0, rank=1) for _ in range(loops)]
    schedule = Schedule(counters, now)
    for index, counter in enumerate(counters.table):
        phase, counts = Phase("loop", "main.py", index, index, "<module>"), []
        phase.counters = [index]
        while counter.rank >= counters.lowest_rank and max(1, counter.alarm) <= iterations:
            counter.count = phase.count = max(1, counter.alarm)
            schedule.sampled(phase, now + seconds_each * phase.count, cost)
            counts.append(phase.count)
        now += seconds_each * iterations
        sampled.append(counts)
    return sampled


@pytest.mark.parametrize("cost", [0.0003, 0.005, 0.015, 0.03, 0.06, 0.09])
@pytest.mark.parametrize("iterations", [50, 3000, 1_000_000])
def test_a_quick_loop_is_sampled_to_its_end_though_the_credit_runs_out(cost, iterations):
    [counts] = sampled_counts(1, iterations, cost)
    assert max(later / earlier for earlier, later in zip(counts, [*counts[1:], iterations])) <= 2


@pytest.mark.parametrize("cost", [0.0003, 0.005, 0.03])
def test_a_thousand_quick_loops_share_one_credit(cost):
    assert cost * sum(map(len, sampled_counts(1000, 3000, cost))) < 0.6


def test_early_stages_leave_credit_for_later_ones():
    stages = sampled_counts(10, 500, cost=0.001)
    assert len(stages[0]) > 40
    assert min(map(len, stages)) >= 10


def test_snapshots_that_take_seconds_are_few():
    assert len(sampled_counts(1, 1_000_000, cost=2)[0]) <= 5
