// Replays the recordings through today's analysis, and holds each report against its program's label.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { reportOn } from "../../src/core/analyse";
import type { Report } from "../../src/core/model/report";
import { parseRun } from "../../src/formats/run-file/reader";

export interface Label {
  expect: "leak" | "no-leak";
  /** Any of these lines of the program may be blamed, and any of these names may be in the holder. */
  lines?: number[];
  heldBy?: string[] | null;
  /** The range for all leaks together. */
  bytesPerIteration?: [number, number] | null;
  /** Words that the summary or the first explanation has. */
  says?: string[];
}

export type Fault = "miss" | "line" | "rate" | "holder" | "words" | "false alarm" | "not cleared";

/** Each as `set/program`, or `set/program.fixed`. */
export function recordingsIn(folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".leakline.br"),
  );
  return files.map((file) => file.replaceAll("\\", "/").replace(".leakline.br", "")).sort();
}

export function replay(folder: string, name: string): { report: Report; faults: Fault[] } {
  const [program, fixed] = name.split("/").at(-1).split(".");
  const label: Label = JSON.parse(readFileSync(join(folder, "labels.json"), "utf8"))[program];
  const report = reportOn(parseRun(brotliDecompressSync(readFileSync(join(folder, `${name}.leakline.br`))).toString()));
  return { report, faults: faultsOf(report, program, fixed ? { expect: "no-leak" } : label) };
}

/** `program` is the script's name without `.py`. */
export function faultsOf(report: Report, program: string, label: Label): Fault[] {
  const { verdict, findings, summary } = report;
  if (label.expect === "no-leak")
    return verdict === "no-leak" ? [] : [verdict === "leak" ? "false alarm" : "not cleared"];
  if (verdict !== "leak") return ["miss"];
  const leaks = findings.filter(({ trend }) => trend === "leak");
  const [{ userSite, explanation }] = leaks;
  const rate = leaks.reduce((total, leak) => total + (leak.bytesPerIteration ?? 0), 0);
  const [low, high] = label.bytesPerIteration ?? [0, Number.POSITIVE_INFINITY];
  const holders = leaks
    .slice(0, 3)
    .map(({ heldBy }) => heldBy)
    .join(" ");
  // tracemalloc sees native memory only in the size of the process.
  if (report.engine === "tracemalloc" && !leaks[0].traced) return [];
  const holds: Partial<Record<Fault, boolean>> = {
    line: Boolean(userSite?.file.endsWith(`${program}.py`) && label.lines?.includes(userSite.line)),
    rate: low <= rate && rate <= high,
    holder: label.heldBy?.some((name) => holders.includes(name)) ?? true,
    words: label.says?.every((word) => `${summary} ${explanation}`.includes(word)) ?? true,
  };
  return (Object.keys(holds) as Fault[]).filter((fault) => !holds[fault]);
}
