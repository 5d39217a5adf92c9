"""Some hundreds of NetworkX's own tests."""

import sys

import pytest

modules = [
    "networkx.classes.tests.test_graph",
    "networkx.classes.tests.test_reportviews",
    "networkx.algorithms.shortest_paths",
]
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *modules]))
