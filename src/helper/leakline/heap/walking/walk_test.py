import collections
import tracemalloc
import weakref

import pytest

from leakline.heap.budget import Budget
from leakline.heap.links import LinkNamer
from leakline.heap.paths import PathSpeller
from leakline.heap.walking.walk import HUGE, LIMITED, WEAKLY_KEYED, Walk


class Plain:
    pass


class Slotted:
    __slots__ = ("next",)


def walk_from(*roots, objects=10**6, seconds=600):
    walk = Walk(Budget(seconds, room=100 * objects), {})
    # As in a survey, where modules are roots of their own.
    walk.add_roots([Plain, Slotted, globals(), vars(weakref), weakref.WeakKeyDictionary], follow=False)
    walk.add_roots(roots)
    walk.run()
    return walk


def text_of(walk, target):
    positions = walk.path_to(walk.positions_of({id(target)})[id(target)])
    steps = PathSpeller(lambda _: False).steps([], [walk.objects[position] for position in positions])
    return "".join(step.text for step in steps)


def test_finds_the_shortest_path_among_many_objects():
    target = Plain()
    owners = [Slotted() for _ in range(3000)]
    owners[1777].next = (None, target)
    owners[5].next = [[[target]]]
    assert text_of(walk_from(owners), target) == "[…].next[1]"


def test_follows_string_keys_which_the_collector_skips():
    key = "key" * len(__name__)
    assert text_of(walk_from({key: 1}), key) == ".keys()[…]"


def test_a_path_gives_away_no_key_and_no_made_up_name():
    target, owner = Plain(), Plain()
    setattr(owner, "".join(["secret", "_name"]), target)
    assert text_of(walk_from({"secret": target}), target) == "[…]"
    assert "secret" not in LinkNamer(lambda _: True).link(owner, [vars(owner), target]).text


def test_collapses_a_chain():
    head = tail = Slotted()
    for _ in range(600):
        tail.next = Slotted()
        tail = tail.next
    assert text_of(walk_from(head), tail) == ".next…"


def test_skips_weak_references():
    target = Plain()
    assert walk_from([weakref.ref(target), weakref.proxy(target)]).object_at(id(target)) is None


def test_prefers_any_holder_to_one_with_a_limit():
    shared, alone = Plain(), Plain()
    walk = walk_from((collections.deque([shared, alone], 9), [[[shared]]]))
    assert walk.object_at(id(alone)) is None
    walk.resume_postponed(LIMITED)
    assert (text_of(walk, shared), text_of(walk, alone)) == ("[1][…][…][…]", "[0][…]")
    assert list(walk.limits.values()) == [9]


@pytest.mark.parametrize("limits", [(9, 500), (500, 9)])
def test_prefers_the_larger_of_two_limits(limits):
    shared = Plain()
    walk = walk_from(tuple(collections.deque([shared], limit) for limit in limits))
    walk.resume_postponed(LIMITED)
    assert text_of(walk, shared) == f"[{limits.index(500)}][…]"


def test_leaves_the_values_of_weak_keys_for_later():
    key, value = Plain(), Plain()
    walk = walk_from(weakref.WeakKeyDictionary({key: value}))
    assert walk.object_at(id(value)) is None
    walk.resume_postponed(WEAKLY_KEYED)
    assert text_of(walk, value) == ".data[…]"


def test_a_huge_list_does_not_use_up_the_budget():
    target, huge = Plain(), list(range(1000, 201_000))
    walk = walk_from((huge, [[target]]), objects=20_000)
    assert walk.cut_short is None and walk.object_at(id(target)) is target and walk.object_at(id(huge[-1])) is huge[-1]
    walk.resume_postponed(HUGE)
    assert walk.cut_short == "memory" and len(walk.objects) < 100_000


def test_nor_do_the_rows_of_a_table():
    far = target = Plain()
    for _ in range(13):
        far = [far]
    walk = walk_from(([list(range(1000, 1200)) for _ in range(2000)], far), objects=60_000)
    assert walk.cut_short is None and walk.object_at(id(target)) is target


def test_takes_a_few_words_for_each_object():
    rows = [[float(number)] for number in range(20_000)]
    tracemalloc.start()
    walk = walk_from(rows)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(walk.objects) > 40_000 and size < 50 * len(walk.objects)


def test_stops_when_its_time_is_spent():
    target = Plain()
    walk = walk_from([target], seconds=0)
    assert walk.cut_short == "time" and walk.object_at(id(target)) is None


@pytest.mark.parametrize(("room", "objects"), [(None, 2_000_000), (2**36, 2_000_000), (10_000_000, 100_000)])
def test_takes_at_most_half_of_the_memory_that_is_left(room, objects):
    assert Budget(1, room).part(0.5).objects == objects
