import { expect, it } from "vitest";
import { leakAt, reportWith, siteAt } from "../../../test/support/reports";
import type { Crash } from "../../core/model/ending";
import type { PhaseSummary } from "../../core/model/phase";
import type { Report } from "../../core/model/report";
import { summaryOf } from "./summary";

const MIB = 2 ** 20;
const summary = (report: Report, colour = false) => summaryOf(report, {}, { width: null, colour });
const peakOf = (isNotable: boolean): Report["peak"] => ({
  bytes: 320 * MIB,
  time: 1,
  method: "high-water-mark",
  sites: [{ ...siteAt("/work/join.py:13"), bytes: 280 * MIB, share: 0.875, isImport: false, allocatedAt: null }],
  residentBytes: null,
  isNotable,
});

it("gives the lines of a large peak, and is quiet about a small one", () => {
  expect(summary(reportWith([], { peak: peakOf(true) }))).toContain("/work/join.py:13  280 MiB  88%");
  expect(summary(reportWith([], { peak: peakOf(false) }))).not.toContain("join.py");
});

it("lists only the holders that are large beside the peak", () => {
  const holder = (path: string, bytes: number) => ({ path, type: "list", bytes, entries: null, definition: null });
  const rows = [holder("orders", 200 * MIB), holder("linecache.cache", MIB)];
  const largestHolders = { pid: 1, time: 1, occasion: "peak" as const, isPartial: true, rows };
  const text = summary(reportWith([], { peak: peakOf(true), largestHolders }));
  expect(text).toContain("orders  about 200 MiB  list");
  expect(text).not.toContain("linecache");
});

it("leads with a crash, and is green only for a program that ended well", () => {
  const green = "\x1b[1;32m";
  const crashed = summary(reportWith([], { crash: { type: "NameError" } as Crash }), true);
  const failed = summary(reportWith([], {}, { exit: { time: 1, code: 3, signal: null, cancelled: false } }), true);
  expect(crashed).toContain("Leakline [crashed]");
  expect([summary(reportWith([]), true), crashed, failed].map((text) => text.includes(green))).toEqual([
    true,
    false,
    false,
  ]);
});

it("names a leak's phase, lists the handlers, and calls expected growth so", () => {
  const handler = (name: string, iterations: number, bytesPerIteration: number): PhaseSummary => ({
    id: name,
    kind: "calls",
    name: `calls of ${name}`,
    site: { file: "/work/api.py", line: iterations },
    function: name,
    iterations,
    bytes: iterations * bytesPerIteration,
    bytesPerIteration,
  });
  const findings = [
    leakAt("/work/api.py:14 audited", 10_240, { phase: "export", per: "call" }),
    leakAt("/work/api.py:9 health", 56, { trend: "kept", expected: true }),
  ];
  const text = summary(reportWith(findings, { phases: [handler("health", 600, 0), handler("export", 300, 10_240)] }));
  expect(text).toMatch(/\+10\.0 KiB \/ call.*Phase +calls of export\n/s);
  expect(text).toContain("  export  300 calls  +10.0 KiB\n  health  600 calls  –\n");
  expect(text).toContain("/work/api.py:9  expected");
});
