"""A real package's tests: those that toolz installs with itself."""

import sys

import pytest

# That one holds the package to the signatures of whichever Python it was released for.
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", "toolz", "-k", "not introspect_builtin"]))
