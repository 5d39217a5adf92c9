"""Runs CPython's own regression tests as a user's files, alone and under Leakline, and lists each that differs.

    python scripts/regression-tests.py PYTHON... [--engine tracemalloc] [--only test_frame,test_sys]

It needs interpreters that ship their `test` package, as pyenv's and python.org's do, and `npm run build`.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CLI = Path(__file__).resolve().parent.parent / "dist" / "cli.js"
LIMIT_SECONDS = 600
MODULES = """
asyncgen atexit bdb call class code contextlib contextlib_async coroutines cprofile descr dict dis exceptions
exception_group faulthandler finalization fork1 frame funcattrs functools gc generators genexps grammar iter listcomps
monitoring opcache patma profile raise scope super sys sys_setprofile sys_settrace thread threading threading_local
trace traceback tracemalloc weakref with yield_from
""".split()

# Writes each outcome as it comes, so that a crash keeps those before it.
RUNNER = """
import json, signal, sys, unittest
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.
class Result(unittest.TestResult):
    def startTest(self, test):
        self.before = len(self.failures) + len(self.errors), len(self.skipped)
    def stopTest(self, test):
        problems = (self.failures + self.errors)
        failed, skipped = len(problems) > self.before[0], len(self.skipped) > self.before[1]
        mine = [text for case, text in problems if getattr(case, "test_case", case) is test]
        outcome = "failed" if failed else "skipped" if skipped else "passed"
        with open(sys.argv[2], "a") as file:
            print(json.dumps([test.id(), outcome, "".join(mine[:1])]), file=file)
if __name__ == "__main__":
    unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]).run(Result())
"""

Outcomes = dict[str, tuple[str, str]]


def outcomes_of(launcher: list[str], source: Path) -> Outcomes:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(source, scratch)
        Path(scratch, "run_tests.py").write_text(RUNNER)
        results = Path(scratch, "results.jsonl")
        results.touch()
        command = [*launcher, "run_tests.py", source.stem, str(results)]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=scratch, **quiet) as process:
            try:
                ending = f"exit status {process.wait(LIMIT_SECONDS)}"
            except subprocess.TimeoutExpired:
                ending = "no end"
                process.terminate()
        rows = map(json.loads, results.read_text().splitlines())
        return {**{name: (outcome, text) for name, outcome, text in rows}, source.stem: (ending, "")}


def compare(python: str, engine: str, modules: list[str], verbose: bool) -> int:
    """Gives the number of differences."""
    query = "import platform, sysconfig; print(platform.python_version()); print(sysconfig.get_path('stdlib'))"
    version, library = subprocess.check_output([python, "-c", query], text=True).splitlines()
    sources = [path for name in modules if (path := Path(library, "test", f"{name}.py")).is_file()]
    if not sources:
        sys.exit(f"{python} ships no regression tests. Use one from pyenv or python.org.")
    profiler = ["node", str(CLI), "run", "--quiet", "--python", python, "--engine", engine, "--out", "run.leakline"]
    total = differences = 0
    for source in sources:
        alone, recorded = outcomes_of([python], source), outcomes_of(profiler, source)
        total += len(alone) - 1
        for name, (outcome, _) in alone.items():
            other, text = recorded.get(name, ("not run", ""))
            # After a crash the exit status says so.
            if other not in (outcome, "not run"):
                differences += 1
                print(f"{version} {name}: {outcome} alone, {other} under Leakline", flush=True)
                print(text if verbose else "", end="", flush=True)
    print(f"{version}: {differences} of {total} tests in {len(sources)} modules differ", flush=True)
    return differences


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--engine", default="auto", choices=["auto", "tracer", "tracemalloc"])
    parser.add_argument("--only", default=",".join(f"test_{name}" for name in MODULES))
    parser.add_argument("--verbose", action="store_true", help="print each failure")
    options = parser.parse_args()
    counts = [compare(python, options.engine, options.only.split(","), options.verbose) for python in options.pythons]
    sys.exit(any(counts))
