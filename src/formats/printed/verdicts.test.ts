// What the analysis makes of each tool's output.
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { reportOn } from "../../core/analyse";
import { evidenceRecords } from "../evidence/evidence-records";
import { parseRun } from "../run-file/reader";
import { encodeRecords } from "../run-file/records";
import { readPrintedText } from "./text";

const HEADER = { type: "header", format: "leakline", version: 2, t: 1e9, recordedBy: "test" } as const;

it.each([
  ["guppy_before_after", "inconclusive", "<__builtin__.weakref objects>", { bytes: 742_400 }],
  ["pympler_logged", "inconclusive", "<bytes objects>", { blocks: 2950 }],
  ["pympler_summary", "leak", "<bytes objects>", { blocksPerIteration: expect.closeTo(1, 2) }],
  ["objgraph_growth", "leak", expect.stringMatching(/frame|coroutine/), { blocks: 8 }],
  ["pympler_diff", "leak", "<bytes objects>", { blocksPerIteration: expect.closeTo(1, 2) }],

  [
    "memory_profiler_calls",
    "leak",
    expect.stringContaining("to_table"),
    { bytesPerIteration: expect.closeTo(23_500, -3) },
  ],
])("finds in %s: %s", (name, verdict, file, growth) => {
  const text = readFileSync(new URL(`../../../test/fixtures/printed/${name}.txt`, import.meta.url), "utf8");
  const records = evidenceRecords(readPrintedText([{ name, text }]), HEADER, (path) => ({ path, isUser: false }));
  const report = reportOn(parseRun(encodeRecords(records)));
  expect(report.findings[0]).toMatchObject({ sites: [{ file }], ...growth });
  expect(report.verdict).toBe(verdict);
});
