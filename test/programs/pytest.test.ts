import { describe, expect, it } from "vitest";
import { profile, scratch } from "../support/cli";
import { pytestFolder, pythonOf } from "../support/environments";

const HEALTHY = `import pytest
kept = []

@pytest.fixture(scope="session")
def table():
    rows = []
    for n in range(300):
        rows.append(bytes(2000))
    return rows

@pytest.mark.parametrize("n", range(60))
def test_lookup(table, n):
    assert len(table[n]) == 2000

def test_collects_locally():
    results = []
    for n in range(500):
        results.append(bytes(1000))
`;

describe.each(["py311", "py313"])("-m pytest on %s", (name) => {
  const python = pythonOf(name) ?? undefined;
  async function suite(source: string) {
    const cwd = scratch({ "test_app.py": source });
    const options = { python, cwd, env: { PYTHONPATH: pytestFolder() }, flags: ["--fail-on-leak"] };
    const { report, status } = await profile(["-m", "pytest", "-q", "-p", "no:cacheprovider"], options);
    const leaks = report.findings.filter(({ trend }) => trend === "leak");
    return { status, report, leaks: leaks.map((leak) => [leak.userSite?.line, leak.blocksPerIteration]) };
  }

  it.skipIf(!python)("passes a healthy suite, whose fixtures, locals and reports all grow", async () => {
    const { status, report } = await suite(HEALTHY);
    expect([status, report.verdict, report.loop?.iterations]).toEqual([0, "no-leak", 61]);
  });

  it.skipIf(!python)("counts per test when each test leaves something behind", async () => {
    const { status, report, leaks } = await suite(HEALTHY.replace("    assert len", "    kept.append(bytes(900))\n$&"));
    expect(status).not.toBe(0);
    expect(report.phases.find(({ id }) => id === report.findings[0].phase)?.kind).toBe("tests");
    // One of the 61 tests is another function.
    expect(leaks).toEqual([[13, expect.closeTo(60 / 61, 1)]]);
  });

  it.skipIf(!python)("finds the one test, of many, whose loop leaks", async () => {
    const leaking = "def test_serve():\n    for n in range(400):\n        kept.append(bytes(700))\n\n";
    const { report, leaks } = await suite(HEALTHY.replace("@pytest.mark", `${leaking}$&`));
    expect(report.loop).toMatchObject({ line: 12, iterations: 400 });
    expect(leaks).toEqual([[13, 1]]);
  });

  it.skipIf(!python)("judges a single test by its loop, locals included", async () => {
    const test = "def test_serve():\n    seen = []\n    for n in range(400):\n        seen.append(bytes(700))\n";
    expect((await suite(test)).leaks).toEqual([[4, 1]]);
    expect((await suite(`${test}        seen.clear()\n`)).report.verdict).toBe("no-leak");
  });
});
