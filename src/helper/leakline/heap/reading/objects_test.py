import collections
import sys
from unittest import mock

import pytest

from leakline.heap.explaining.buffers import _blocks_of_deque
from leakline.heap.links import attributes_of
from leakline.heap.reading.attributes import MISSING, attribute
from leakline.heap.reading.frames import frame_locals
from leakline.heap.reading.limits import limited_stores
from leakline.heap.reading.objects import is_a, length_of, size_of, type_name


def refuse(*_):
    pytest.fail("The program's own code ran.")


SPECIAL = dict.fromkeys(["__getattribute__", "__getattr__", "__sizeof__", "__eq__", "__hash__", "__len__"], refuse)
Meta = type("Meta", (type,), SPECIAL)


@pytest.mark.parametrize("base", [object, dict, list, set, collections.deque, str])
def test_reads_an_object_without_running_its_code(base):
    members = {**SPECIAL, "__module__": "app", "__class__": property(refuse), "maxlen": property(refuse)}
    obj = Meta("Hostile", (base,), members)()
    object.__setattr__(obj, "field", 7)
    facts = (type_name(obj), is_a(obj, base), attribute(obj, "field"), attribute(obj, "maxlen") is MISSING)
    assert facts == ("app.Hostile", True, 7, True)
    size, length, attributes = size_of(obj), length_of(obj), attributes_of(obj)
    assert size >= 16 and length == (None if base in (object, str) else 0) and ("field", 7) in attributes
    if base is collections.deque:
        stores = limited_stores(obj)
        assert stores == []


def test_leaves_a_mock_as_it_was():
    service = mock.MagicMock(spec=dict)
    before = dict(service._mock_children)
    assert not is_a(service, dict) and length_of(service) is None and size_of(service) > 0
    assert service.mock_calls == [] and service._mock_children == before


def test_reads_variables_and_keeps_none_alive():
    def generator(argument):
        captured, dropped = "captured", target
        yield lambda: captured
        del dropped
        yield

    target = object()
    running = generator(5)
    next(running)
    assert frame_locals(running.gi_frame) == {
        "argument": 5,
        "captured": "captured",
        "dropped": target,
        "target": target,
    }
    references = sys.getrefcount(target)
    next(running)
    remaining = sys.getrefcount(target)
    assert remaining == references - 1


def test_lists_each_block_of_a_deque():
    items = collections.deque(range(6400))
    assert len(set(_blocks_of_deque(items))) in (100, 101)
    assert len(_blocks_of_deque(collections.deque())) == 1
