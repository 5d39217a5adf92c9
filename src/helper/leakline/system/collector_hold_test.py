import gc

from leakline.system.collector_hold import CollectorHold


def test_no_collection_starts_and_the_program_sees_its_own_settings():
    hold, collections, settings = CollectorHold(), [], (gc.isenabled(), gc.get_threshold())
    gc.callbacks.append(lambda phase, _: collections.append(phase))
    try:
        hold.begin()
        collections.clear()
        kept = [[] for _ in range(50_000)]
        during = (len(collections), gc.isenabled(), gc.get_threshold())
        hold.end()
        kept += [[] for _ in range(50_000)]
    finally:
        gc.callbacks.pop()
    assert during == (0, *settings)
    assert collections


def test_a_threshold_that_the_program_sets_meanwhile_stays():
    hold, before = CollectorHold(), gc.get_threshold()
    hold.begin()
    gc.set_threshold(0)
    hold.end()
    after = gc.get_threshold()[0]
    gc.set_threshold(*before)
    assert after == 0
