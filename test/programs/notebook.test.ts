// Notebooks in a real ipykernel: from the command line, and with leakline.pyz as an IPython extension.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { describe, expect, it } from "vitest";
import type { Finding, Report } from "../../src/core/model/report";
import { execute, leakline, profile, ROOT, reportOf, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";
import { type CellSketch, notebookOf } from "../support/notebooks";

const python = pythonOf("notebook") as string;
const MB = 1_000_000;

const placeOf = ({ userSite }: Finding) => `${(userSite as { cell?: number } | null)?.cell}:${userSite?.line}`;
const told = ({ findings }: Report) =>
  findings
    .filter(({ trend }) => ["leak", "undecided", "kept"].includes(trend))
    .map((finding) => `${placeOf(finding)} ${finding.trend} ${finding.heldBy}`)
    .sort();

function run(folder: string, cells: CellSketch[], flags: string[] = [], ids?: string[]) {
  writeFileSync(join(folder, "study.ipynb"), notebookOf(cells, ids));
  return profile([join(folder, "study.ipynb")], { python, flags });
}

describe.skipIf(!python)("leakline run NOTEBOOK", () => {
  it("judges each cell and loop on its true line, and nothing of IPython's", async () => {
    const cells = [
      { markdown: "# Counts as a cell" },
      "import asyncio\nhistory = []\n\ndef step():\n    history.append(bytes(1) * 500_000)  # a secret remark",
      "\n\ntable = bytes(1) * 9_000_000\nlen(bytes(1) * 50_000_000);",
      "step()\nprint('.' * 20_000)",
      "%%time\n\nlog = []\nfor turn in range(300):\n    log.append(bytes(1) * 20_000)",
      "rows = []\nfor turn in range(300):\n    rows.append(bytes(1) * 20_000)",
      "await asyncio.sleep(0)\n%env A=\\\n b\n%time timed = bytes(1) * 2_000_000\nlater = bytes(1) * 3_000_000",
      "%%capture\ncaptured = bytes(1) * 4_000_000",
      { code: "def fail():\n    local = bytes(1) * 5_000_000\n    1 / 0\nfail()", tags: ["raises-exception"] },
      "print(sum(row[0] for row in rows), __import__('os').listdir())",
      "twin = globals().setdefault('twins', []); twin.append(bytes(1) * 1_000_000)",
      "twin = globals().setdefault('twins', []); twin.append(bytes(1) * 1_000_000)",
    ];
    const folder = scratch();
    const { status, stdout, report, runFile } = await run(folder, cells, ["--repeat-cell", "4", "--fail-on-leak"]);
    expect(told(report)).toEqual([
      expect.stringMatching(/^11:1 kept twins?/),
      expect.stringMatching(/^12:1 kept twins?/),
      "2:5 leak history[…]",
      "3:3 kept table",
      "5:5 leak log[…]",
      "6:3 kept rows[…]",
      "7:4 kept timed",
      "7:5 kept later",
      "8:2 kept captured",
      expect.stringMatching(/^9:2 kept sys\.last_.* local local$/),
    ]);
    expect(report.findings.filter(({ userSite }) => !userSite)).toEqual([]);
    const file = join(folder, "study.ipynb");
    const perRun = report.findings.find((finding) => placeOf(finding) === "2:5");
    expect(perRun).toMatchObject({
      per: "run",
      userSite: { file },
      holder: { definition: { file, cell: 2, line: 2 } },
    });
    expect(perRun?.bytesPerIteration).toBeCloseTo(0.5 * MB, -3);
    const loading = report.notebook?.cells.find((cell) => (cell as { cell?: number }).cell === 3);
    expect(loading?.keptBytes).toBeCloseTo(9 * MB, -5);
    expect(loading?.peakBytes).toBeCloseTo(59 * MB, -6);
    expect(report.largestHolders?.rows[0]?.path).toBe("table");
    expect(status).not.toBe(0);
    expect(report.run.exit?.code).toBe(0);
    expect(stdout).toContain("0 ['study.ipynb']");
    expect(readFileSync(file, "utf8")).toBe(notebookOf(cells));
    expect(readFileSync(runFile, "utf8")).not.toMatch(/secret|append\(bytes/);
    expect((await leakline(["report", runFile, "--markdown"])).stdout).toContain("study.ipynb:cell 2:5");

    const mended = [
      "rows = []",
      "history = []\ndef step():\n    history[:] = [bytes(1) * 500_000]",
      cells[3] as string,
    ];
    const after = await run(folder, mended, ["--repeat-cell", "3", "--fail-on-leak"], ["new", "cell-2", "cell-4"]);
    expect([after.status, after.report.verdict]).toEqual([0, "no-leak"]);
    const { stdout: compared } = await leakline(["compare", runFile, after.runFile]);
    expect(compared).toMatch(/cell 2:3 .*fixed: was \+488 KiB \/ run/);
    expect(compared).toMatch(/cell 5:5 .*did not reach the code that leaks/);
  });

  it("shows the example's array outliving del through Out", async () => {
    const { report, stdout } = await profile([join(ROOT, "examples/jax_displayed_array.ipynb")], { python });
    expect(stdout).toBe("64 MiB of arrays are alive after del\n");
    const array = report.findings.find(({ memory }) => memory === "device");
    expect(array).toMatchObject({ heldBy: "Out[2]", userSite: { cell: 3, line: 1 } });
    expect(array?.bytes).toBeCloseTo(2 ** 26, -7);
    expect(report.largestHolders?.rows[0]).toMatchObject({ path: "Out[2]", bytes: expect.closeTo(2 ** 26, -7) });
    expect(array?.hint).toContain("%xdel _2");
    expect(report.summary).toContain("held only by IPython's `Out[2]`");
  });

  it("stops at a cell that fails, and names the cell that a kernel is killed in", async () => {
    const failed = await run(scratch(), ["x = 1", "\nint('x')", "print('too far')"]);
    expect([failed.status, failed.stdout]).toEqual([1, ""]);
    expect(failed.stderr).toMatch(/invalid literal.*\nleakline: Cell 2 of .*study\.ipynb failed with ValueError/);
    expect(failed.report.crash).toMatchObject({ type: "ValueError", site: { cell: 2, line: 2 } });

    const kill = "import os\nspike = bytes(1) * 60_000_000\nos.kill(os.getpid(), 9)";
    const killed = await run(scratch(), ["table = bytes(1) * 90_000_000", kill]);
    expect(killed.status).toBe(137);
    expect(killed.report).toMatchObject({ death: "killed", deathDetails: { site: { cell: 2, line: 2 } } });
  });

  it("refuses what it cannot run, and records nothing", async () => {
    const whole = notebookOf([{ markdown: "" }, "x = 1"]);
    const folder = scratch({ "whole.ipynb": whole, "cut.ipynb": whole.slice(0, 90) });
    const refusal = async (...words: string[]) =>
      (await leakline(["run", "--python", ...words], { cwd: folder })).stderr;
    expect(await refusal(pythonOf("py38") ?? "", "whole.ipynb")).toMatch(/has no ipykernel.*pip install ipykernel/);
    expect(await refusal(python, "cut.ipynb")).toContain("its JSON is damaged or cut short");
    expect(await refusal(python, "--repeat-cell", "1", "whole.ipynb")).toContain("no code to repeat; choose one of 2.");
    expect(readdirSync(folder).sort()).toEqual(["cut.ipynb", "whole.ipynb"]);
  });
});

describe.skipIf(!python)("leakline.pyz as an IPython extension", () => {
  it("records a running kernel, says fixed after an edit, and gives cures that work", async () => {
    const defining = "import gc, os, sys, weakref\nkept = []\ndef step():\n    kept.append(bytes(1) * 500_000)";
    const folder = scratch({ "lab.ipynb": notebookOf([defining, "step()"]) });
    const tenRuns = Array(10).fill(["cell-2", "step()"]);
    const tracked = "class Big(bytearray):\n    __repr__ = object.__repr__\nalive = weakref.WeakValueDictionary()";
    const cells = [
      ["cell-1", defining],
      ["load", `sys.path.append(${JSON.stringify(join(ROOT, "dist/leakline.pyz"))})\n%load_ext leakline_ipython`],
      ...tenRuns,
      ["leaking", "%leakline"],
      ["cell-1", defining.replace("kept = []\n", "").replace("kept.append", "len")],
      ...tenRuns,
      ["setup", tracked],
      ["show", "big = alive['shown'] = Big(9_000_000)\nbig"],
      ["drop", "del big"],
      ["fail", "def fail():\n    local = alive['local'] = Big(8_000_000)\n    1 / 0\nfail()"],
      ["mended", "%leakline"],
      ["before", "gc.collect(); print(sorted(alive))"],
      ["cure-1", "%xdel _26"],
      ["cure-2", "1/0"],
      ["cure-3", "import gc; gc.collect()"],
      ["after", "print(sorted(alive))"],
      ["page", "os.environ['PATH'] = ''\n%leakline stop"],
      ["left", "print(type(get_ipython().compile).__name__, [k for k in vars(sys) if 'leakline' in k])"],
    ];
    const env = { JPY_SESSION_NAME: join(folder, "lab.ipynb"), LEAKLINE_CACHE: join(folder, "cache") };
    const frontEnd = join(ROOT, "test/programs/notebook/front_end.py");
    const { stdout, stderr } = await execute(python, [frontEnd], { cwd: folder, env, stdin: JSON.stringify(cells) });
    expect(stdout, stderr).not.toBe("");
    const shown = Object.fromEntries(JSON.parse(stdout).map((each: unknown, at: number) => [cells[at][0], each]));

    expect(shown.leaking.text).toMatch(/^Leakline \[leak\] Memory leaks by 488 KiB per run.* at lab\.ipynb:cell 1:4/);
    expect(shown.leaking.text).toMatch(/Held by +kept\[…\] +\(lab\.ipynb:cell 1:2\)/);
    expect(shown.mended.text).toMatch(/^Leakline \[no-leak\][\s\S]*Since its cells were edited\n.*fixed/i);
    expect(shown.mended.text).toMatch(/%xdel\s+_26/);
    expect(shown.mended.text.replace(/\s+/g, " ")).toContain("Run `1/0` in a cell, and then `import gc; gc.collect()`");
    expect([shown.before.text, shown.after.text]).toEqual(["['local', 'shown']\n", "[]\n"]);
    expect(shown.left.text).toBe("XCachingCompiler []\n");

    // With no Node beside the kernel, the page does the analysis, with nothing but a browser's own globals.
    const inPage = await new Promise((prepend) => {
      const document = { getElementById: () => ({ prepend }) };
      const script = /<script>(.*)<\/script>/s.exec(shown.page.html)?.[1] ?? "";
      runInNewContext(script, { document, atob, Blob, Response, DecompressionStream }).catch(prepend);
    });
    expect(inPage).toMatch(/^Leakline \[no-leak\]/);
    const runFile = readdirSync(folder).find((name) => name.endsWith(".leakline")) as string;
    expect(await reportOf(join(folder, runFile))).toMatchObject({ complete: true, crash: null });
  });
});
