import { expect, it } from "vitest";
import { readPrintedText } from "../printed/text";
import { parseRun } from "../run-file/reader";
import { encodeRecords } from "../run-file/records";
import { evidenceRecords } from "./evidence-records";

it("defines a large import's stacks over several records, each before its use", () => {
  const text = Array.from({ length: 25_000 }, (_, row) => `part_${row >> 1}.py:${row + 1}: size=9 B, count=1\n`).join(
    "",
  );
  const header = { type: "header", format: "leakline", version: 1, t: 0, recordedBy: "" } as const;
  const records = evidenceRecords(readPrintedText([{ name: "log", text }]), header, (path) => ({ path, isUser: true }));
  expect(records.filter(({ type }) => type === "stacks")).toHaveLength(3);
  const run = parseRun(encodeRecords(records));
  expect(run.notes.join()).not.toContain("damaged");
  expect([run.stacks.size, run.processes[0]?.changes.endOf(0)]).toEqual([25_001, 25_000]);
});
