import { expect, it } from "vitest";
import { leakAt, reportWith } from "../../../test/support/reports";
import { variantCells } from "./variant-table";
import { variantsOf } from "./variants";

it("runs every combination of a matrix, each under a name of its own", () => {
  const variants = variantsOf({
    type: "leakline",
    variants: [{ python: "/envs/old/bin/python" }, { name: "new", env: { A: "1" } }],
    matrix: { fix: [{}, { args: ["--fixed"], env: { A: null } }] },
  });
  expect(variants.map((variant) => variant.name)).toEqual(["old", "old, no A --fixed", "new", "new, no A --fixed"]);
  expect(variants[1]).toMatchObject({ python: "/envs/old/bin/python", args: ["--fixed"] });
  expect(variants[3].env).toEqual({ A: null });
  expect(variantsOf({ variants: [{}, {}] }).map((variant) => variant.name)).toEqual(["as is", "as is (2)"]);
  expect(variantsOf({ program: "train.py" })).toEqual([]);
});

it("puts no variable's value in a name, but an allocator setting's", () => {
  const variants = variantsOf({ variants: [{ env: { MALLOC_ARENA_MAX: "2" } }, { env: { TOKEN: "secret" } }] });
  expect(variants.map((variant) => variant.name)).toEqual(["MALLOC_ARENA_MAX=2", "TOKEN #2"]);
});

it.each([
  [{ variants: [{ arg: ["-x"] }] }, "variants.0.arg"],
  [{ matrix: { fix: [] } }, "matrix.fix"],
  [{ matrix: Object.fromEntries([..."abcdefghi"].map((axis) => [axis, [{}, {}]])) }, "512 combinations"],
])("says what is wrong with %j", (plan, message) => {
  expect(() => variantsOf(plan)).toThrow(message);
});

it("tabulates runs, with a dash for what was not measured", () => {
  const device = {
    name: "cuda:0",
    framework: "jax" as const,
    pid: 1,
    peakLiveBytes: 2048,
    peakPoolBytes: null,
    arrays: [],
  };
  const compilations = [
    { site: { file: "a.py", line: 1 }, pid: 1, count: 12, seconds: 1, perIteration: 1, warning: null },
  ];
  const killed = { exit: { time: 1, code: null, signal: "SIGKILL", cancelled: false } };
  const reports = {
    leaky: reportWith([leakAt("/work/train.py:12")], { devices: [device], compilations }),
    fixed: reportWith([], { devices: [device] }),
    short: reportWith([], { verdict: "inconclusive", loop: null }, killed),
    broken: null,
  };
  const results = Object.entries(reports).map(([name, report]) => ({
    name,
    report,
    runFile: null,
    error: report ? null : "No.",
  }));
  expect(variantCells(results).map((row) => row.join(" | "))).toEqual([
    "Run | Verdict | Growth | In all | Iterations | Peak | Time | Compilations | cuda:0",
    "leaky | leak | +56 B / iteration | +54.7 KiB | 1,000 | 50.0 MiB | 12 s | 12 | 2.0 KiB",
    "fixed | no leak | none | – | 1,000 | 50.0 MiB | 12 s | 0 | 2.0 KiB",
    "short | inconclusive (killed by SIGKILL) | – | – | – | 50.0 MiB | 12 s | – | –",
    "broken | failed | – | – | – | – | – | – | –",
  ]);
  expect(variantCells(results.slice(2))[0]).toEqual(["Run", "Verdict", "Peak", "Time"]);
});
