import { describe, expect, it } from "vitest";
import { leakAt, reportWith, siteAt } from "../../../test/support/reports";
import type { Crash } from "../model/ending";
import type { Peak } from "../model/peak";
import type { PhaseSummary } from "../model/phase";
import type { Finding, Report } from "../model/report";
import { outcomeTitle } from "../wording/comparison-outcome";
import { compareReports } from "./comparison";
import type { LineMap } from "./finding-match";

const LEAK = leakAt("/work/train.py:12 fit");
const texts = (before: Report, after: Report, lineMap?: LineMap) =>
  compareReports(before, after, lineMap).changes.map((change) => change.text);
const changes = (before: Finding[], after: Finding[], lineMap?: LineMap) =>
  compareReports(reportWith(before), reportWith(after), lineMap).changes.map((change) => change.change);
const heldBy = (path: string): Partial<Finding> => ({
  heldBy: path,
  holder: { kind: "path", path: [], definition: null, entries: null, entriesPerIteration: null, ceiling: null },
});
const commandOf = (script: string | null, module: string | null = null) => ({
  python: "python",
  script,
  module,
  args: [],
  cwd: "/",
});

const loopAt = (line: number, iterations: number, id = "loop"): PhaseSummary => ({
  ...(reportWith([]).phases[0] as PhaseSummary),
  id,
  site: { file: "/work/train.py", line },
  iterations,
});

describe("what became of a leak", () => {
  it("is fixed when it is gone, or bounded", () => {
    expect(texts(reportWith([LEAK]), reportWith([]))).toEqual(["fixed: was +56 B / iteration"]);
    const bounded = { ...LEAK, trend: "bounded" as const, bytesPerIteration: 0 };
    expect(compareReports(reportWith([LEAK]), reportWith([bounded]))).toMatchObject({
      summary: "1 leak fixed: was +56 B / iteration.",
      changes: [{ change: "fixed", after: bounded }],
    });
  });

  it.each([
    [28, "smaller"],
    [58, "unchanged"],
    [112, "larger"],
  ])("at %i bytes is %s", (rate, change) => {
    expect(changes([LEAK], [leakAt("/work/train.py:12 fit", rate)])).toEqual([change]);
  });

  it("is not called fixed while it grows almost as fast, unless to a known ceiling", () => {
    const slowing = { ...leakAt("/work/train.py:12 fit", 40), trend: "bounded" as const };
    expect(changes([LEAK], [slowing])).toEqual(["unknown"]);
    const holder = { ...heldBy("cache").holder, ceiling: { entries: 128, bytes: 5120 } };
    expect(changes([LEAK], [{ ...slowing, holder }])).toEqual(["fixed"]);
  });

  it("is not fixed by becoming undecided, expected or kept", () => {
    const fates = [{ trend: "undecided", bytesPerIteration: 1 }, { trend: "kept", expected: true }, { trend: "kept" }];
    expect(fates.flatMap((rest) => texts(reportWith([LEAK]), reportWith([{ ...LEAK, ...rest } as Finding])))).toEqual([
      "cannot tell: was +56 B / iteration, but the later run still grows there",
      "now marked as expected: was +56 B / iteration",
      "cannot tell: was +56 B / iteration, but the later run still grows there",
    ]);
  });

  it("is only absent with other arguments or another configuration, but another interpreter may cure it", () => {
    const { command } = reportWith([]).run;
    const titleAfter = (run: object) => {
      const after = reportWith([], {}, run);
      return outcomeTitle(after, compareReports(reportWith([LEAK]), after));
    };
    expect(titleAfter({ command: { ...command, args: ["--quick"] } })).toBe("No leak with these arguments");
    expect(titleAfter({ label: "Evaluate" })).toBe("No leak with this configuration");
    expect(titleAfter({ command: { ...command, python: "/envs/new/python" } })).toBe("Fixed");
  });

  it("is new only if the earlier run could have shown it", () => {
    expect(changes([], [LEAK])).toEqual(["new"]);
    expect(texts(reportWith([], { verdict: "inconclusive" }), reportWith([LEAK]))).toEqual([
      "may be new: the earlier run is inconclusive",
    ]);
  });

  it("does not compare a rate per iteration with one per second", () => {
    expect(changes([LEAK], [{ ...LEAK, bytesPerIteration: null, bytesPerSecond: 1 }])).toEqual(["unknown"]);
  });
});

describe("the leak's own phase", () => {
  const before = reportWith([LEAK], { phases: [loopAt(3, 50_000, "load"), loopAt(10, 1000)] });
  const textAfter = (phases: PhaseSummary[], lineMap?: LineMap) =>
    texts(before, reportWith([], { phases }), lineMap)[0];

  it("must have run, however far another got", () => {
    expect(textAfter([loopAt(3, 50_000)])).toContain("did not reach the code that leaks");
    expect(textAfter([loopAt(10, 50_000)])).toContain("did not reach the code that leaks");
    expect(textAfter([loopAt(3, 50_000, "load"), loopAt(10, 90)])).toContain("only 90 of 1,000 iterations");
  });

  it("is followed through an edit, and its entries are added up", () => {
    expect(textAfter([loopAt(10, 50_000, "load"), loopAt(17, 900)])).toMatch(/^fixed/);
    expect(textAfter([loopAt(30, 500, "one"), loopAt(30, 500, "two")], (_, line) => line + 20)).toMatch(/^fixed/);
  });

  it("shares an axis only with itself", () => {
    const loopsDiffer = (line: number) => {
      const after = reportWith([], { phases: before.phases, loop: { file: "/work/train.py", line, iterations: 1 } });
      return compareReports(before, after).loopsDiffer;
    };
    expect([3, 10].map(loopsDiffer)).toEqual([false, true]);
  });

  it("is the only one whose rate is compared", () => {
    const elsewhere = leakAt("/work/train.py:12 fit", 1, { phase: "load" });
    expect(texts(before, reportWith([elsewhere], { phases: before.phases }))[0]).toMatch(/^still leaks/);
  });
});

describe("the peak", () => {
  const peakOf = (mebibytes: number) => ({ bytes: mebibytes * 2 ** 20, isNotable: mebibytes > 100 }) as Peak;
  const summary = (before: Partial<Report>, after: Partial<Report>) =>
    compareReports(reportWith([], before), reportWith([], after)).summary;

  it("is told where it is large", () => {
    expect(summary({ peak: peakOf(1024), death: "memory-error", verdict: "inconclusive" }, { peak: peakOf(40) })).toBe(
      "Neither run shows a leak. It no longer dies. The peak fell from 1.0 GiB to 40.0 MiB.",
    );
    expect(summary({ peak: peakOf(4) }, { peak: peakOf(9) })).toBe("Neither run leaks.");
  });

  it("is not compared across engines, or with a run that crashed before it", () => {
    for (const after of [{ engine: "tracemalloc" }, { crash: { type: "NameError" } as Crash }]) {
      expect(summary({ peak: peakOf(900) }, { peak: peakOf(1), ...after })).not.toContain("peak");
    }
  });
});

describe("matching", () => {
  it("follows the editor's map of lines, even against appearances", () => {
    const before = [leakAt("/work/train.py:12 fit", 56), leakAt("/work/train.py:13 fit", 900)];
    const lineMap: LineMap = (_, line) => (line === 12 ? null : Math.min(line, 12));
    expect(changes(before, [leakAt("/work/train.py:12 fit", 900)], lineMap)).toEqual(["fixed", "unchanged"]);
  });

  it("goes by the line in a file that has not changed, or by a line that feeds the same holder", () => {
    const run = { userFiles: [{ path: "/work/train.py", isUser: true, checksum: 7 }] };
    const before = reportWith([leakAt("/work/train.py:12 fit", 900), leakAt("/work/train.py:13 fit", 56)], {}, run);
    const changesTo = (leak: Finding) =>
      compareReports(before, reportWith([leak], {}, run)).changes.map(({ change }) => change);
    expect(changesTo(LEAK)).toEqual(["smaller", "fixed"]);
    const relatedSites = [siteAt("/work/train.py:13 fit")];
    expect(changesTo(leakAt("/work/train.py:20 fit", 56, { relatedSites }))).toEqual(["fixed", "unchanged"]);
  });

  it("with no map, tells two moved leaks apart by holder, and by rate", () => {
    const before = [leakAt("/work/train.py:12", 56, heldBy("a")), leakAt("/work/train.py:13", 56, heldBy("b"))];
    expect(changes(before, [leakAt("/work/train.py:12", 56, heldBy("b"))])).toEqual(["fixed", "unchanged"]);
    const rates = [leakAt("/work/train.py:12 fit", 56), leakAt("/work/train.py:13 fit", 900)];
    expect(changes(rates, [leakAt("/work/train.py:12 fit", 900)])).toEqual(["fixed", "unchanged"]);
  });

  it("follows a leak that moved and shrank", () => {
    expect(changes([leakAt("/work/train.py:12", 56)], [leakAt("/work/train.py:15", 20)])).toEqual(["smaller"]);
  });

  it("follows a leak that moved to another function or file, by its holder and library lines", () => {
    const rest = { ...heldBy("cache"), sites: [siteAt("/env/site-packages/torch/serialization.py:845 load")] };
    expect(changes([leakAt("/work/train.py:12 fit", 56, rest)], [leakAt("/work/data.py:4 read", 56, rest)])).toEqual([
      "unchanged",
    ]);
  });

  it("follows a library's leak across its versions and across machines", () => {
    const before = leakAt("/a/lib/python3.9/site-packages/torch/serialization.py:845 load");
    const after = leakAt("C:\\env\\Lib\\site-packages\\torch\\serialization.py:1109 load");
    expect(changes([before], [after])).toEqual(["unchanged"]);
  });

  it("does not take another leak for this one", () => {
    expect(changes([LEAK], [leakAt("/work/data.py:12 read")])).toEqual(["fixed", "new"]);
    expect(changes([LEAK], [leakAt("/work/train.py:40 report", 900)])).toEqual(["fixed", "new"]);
  });

  it("prefers the leak that goes on to a one-off on its old line", () => {
    const after = [leakAt("/work/train.py:14 fit"), { ...LEAK, trend: "one-off" as const }];
    expect(changes([LEAK], after)).toEqual(["unchanged"]);
  });
});

describe("no cure is claimed", () => {
  const ended = (code: number) => ({ exit: { time: 1, code, signal: null, cancelled: false } });
  const short = { phases: [loopAt(3, 40)] };
  const otherFile = (path: string) => [{ path, isUser: true, checksum: 2 }];

  it.each([
    ["is inconclusive", reportWith([], { verdict: "inconclusive" })],
    ["crashed", reportWith([], { crash: { type: "NameError" } as Crash }, ended(1))],
    ["died", reportWith([], { death: "killed" })],
    ["failed", reportWith([], short, ended(1))],
    ["got through only 40 of 1,000 iterations", reportWith([], { ...short, complete: false }, { exit: null })],
    ["did not reach the code that leaks", reportWith([], { phases: [] })],
    ["is of another program", reportWith([], {}, { command: commandOf("/work/serve.py") })],
    ["lists only its largest lines", reportWith([], { engine: "imported tracemalloc text" }, { command: null })],
  ])("when the later run %s", (reason, after) => {
    expect(texts(reportWith([LEAK]), after)).toEqual([
      `cannot tell: was +56 B / iteration, but the later run ${reason}`,
    ]);
  });

  it("when the later engine cannot see that memory", () => {
    const before = reportWith([{ ...LEAK, memory: "native" }]);
    expect(texts(before, reportWith([], { engine: "tracemalloc" }))[0]).toContain("did not trace native memory");
  });

  it("when the same module ran other code", () => {
    const command = commandOf(null, "pytest");
    const after = reportWith([], {}, { command, userFiles: otherFile("/work/test_other.py") });
    expect(texts(reportWith([LEAK], {}, { command }), after)[0]).toContain("another program");
  });

  it("when a script of that name belongs to another project", () => {
    const after = reportWith(
      [],
      {},
      { command: commandOf("/other/train.py"), packages: { jax: "0.9" }, userFiles: otherFile("/other/train.py") },
    );
    expect(texts(reportWith([LEAK]), after)[0]).toContain("another program");
  });

  it("but it is for the same project in another folder, and for a pasted leak that a real run no longer shows", () => {
    const moved = reportWith([], {}, { command: commandOf("/ci/train.py"), userFiles: otherFile("/ci/train.py") });
    expect(texts(reportWith([LEAK]), moved)).toEqual(["fixed: was +56 B / iteration"]);
    const command = { ...commandOf(null), python: "/usr/bin/make" };
    expect(texts(reportWith([LEAK], {}, { command }), reportWith([], {}, { command }))[0]).toMatch(/^fixed/);
    const pasted = reportWith([LEAK], { engine: "imported tracemalloc text" }, { command: null });
    expect(texts(pasted, reportWith([]))).toEqual(["fixed: was +56 B / iteration"]);
  });
});
