"""A pytest plugin that runs the chosen tests round after round, since one run of a test shows no trend."""

from __future__ import annotations

import os
from typing import Any

import pytest


# Last, so that what -k, -m and other plugins leave out is not repeated.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    chosen = list(items)
    while chosen and len(items) < int(os.environ["LEAKLINE_TEST_RUNS"]):
        items.extend(_collected_again(chosen))


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> None:
    """pytest keeps each item's instance, with all that the test left on `self`, and that would grow with the rounds."""
    for cached in ("_instance", "_obj"):
        vars(item).pop(cached, None)


def _collected_again(chosen: list[Any]) -> list[Any]:
    """An item that ran twice would keep its fixtures, its class's instance and its captured output in between."""
    parents = dict.fromkeys(item.parent for item in chosen)
    fresh = {node.nodeid: node for parent in parents for node in parent.collect()}
    copies = [fresh[item.nodeid] for item in chosen]
    for item, copy in zip(chosen, copies):
        # Such as a skip that a conftest.py has added.
        copy.own_markers[:] = item.own_markers
    return copies
