import ast
from pathlib import Path

from graphlib import TopologicalSorter

PACKAGE = Path(__file__).parent / "leakline"


def imports_of(path):
    """Those for the type checker too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            candidates = [base, *(base / alias.name for alias in node.names)]
            yield from (file for file in (each.with_suffix(".py") for each in candidates) if file.is_file())


IMPORTS = {path: set(imports_of(path)) for path in PACKAGE.rglob("*.py") if not path.stem.endswith("_test")}


def test_no_imports_run_in_a_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(IMPORTS)


def test_only_what_starts_a_recording_knows_the_session():
    users = {path.stem for path, imports in IMPORTS.items() if PACKAGE / "recording/session.py" in imports}
    assert users == {"start", "lifecycle", "attach"}
