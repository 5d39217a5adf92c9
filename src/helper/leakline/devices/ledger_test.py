from leakline.devices import ledger
from leakline.devices.framework import Framework


class SlowToCount(Framework):
    """A heap whose every walk takes a tenth of a second of a clock that the test moves."""

    is_costly = True
    spare_seconds = 0.005
    needs_early_counts = False
    now = 0.0

    def time_share(self):
        return 0.002

    def buffers(self):
        self.now += 0.1
        return iter(())

    def allocators(self):
        return []


def times_of_counts(monkeypatch, snapshots):
    heap, times = SlowToCount(), []
    monkeypatch.setattr(ledger, "monotonic", lambda: heap.now)
    monkeypatch.setattr(ledger, "thread_time", lambda: heap.now)
    counts = ledger.Ledger(heap)
    for time, ends_a_loop in snapshots:
        heap.now = max(heap.now, time)
        if counts.is_due(ends_a_loop):
            times.append(time)
            counts.count()
    return times


def test_a_loop_that_fills_a_short_run_is_counted_at_its_end(monkeypatch):
    assert times_of_counts(monkeypatch, [(0.5, False), (1, False), (2, False), (3, True)]) == [0.5, 3]


def test_thousands_of_short_loops_take_few_counts(monkeypatch):
    times = times_of_counts(monkeypatch, [(tick / 100, True) for tick in range(6000)])
    assert 5 <= len(times) <= 12
