// Several runs side by side: the table that a leak report ends in.

import type { Report, Verdict } from "../model/report";
import { endingTitle } from "../wording/ending";
import { formatByteChange, formatBytes, formatCount, formatDuration, formatRate } from "../wording/units";
import type { Comparison } from "./changes";
import { compareReports } from "./comparison";

export interface VariantResult {
  name: string;
  runFile: string | null;
  /** Null when the variant could not be run or read, and `error` says why. */
  report: Report | null;
  error: string | null;
}

/** `compare --json` prints these. A figure that was not measured is null. */
export interface VariantRow {
  name: string;
  runFile: string | null;
  verdict: Verdict | null;
  /** Why the variant did not run, or how its program failed. */
  error: string | null;
  iterations: number | null;
  /** Of all leaks together; zero for "no-leak". */
  bytesPerIteration: number | null;
  bytesPerSecond: number | null;
  bytes: number | null;
  /** Of the process tree. */
  peakBytes: number | null;
  /** The most that was live on each device; summed where processes share it. */
  devicePeakBytes: Record<string, number>;
  seconds: number | null;
  compilations: number | null;
}

export interface VariantComparison extends Comparison {
  before: string;
  after: string;
}

export const VERDICT_WORDS: Record<Verdict, string> = {
  leak: "leak",
  "no-leak": "no leak",
  inconclusive: "inconclusive",
};
const NOT_MEASURED = "–";

export function variantRow({ name, runFile, report, error }: VariantResult): VariantRow {
  const none = report?.verdict === "no-leak" ? 0 : null;
  const timed = report?.run.command != null || (report?.run.seconds ?? 0) > 0;
  const devicePeakBytes: Record<string, number> = {};
  for (const device of report?.devices ?? []) {
    devicePeakBytes[device.name] = (devicePeakBytes[device.name] ?? 0) + device.peakLiveBytes;
  }
  const compiles = report && (report.compilations.length > 0 || report.devices.some((d) => d.framework === "jax"));
  return {
    name,
    runFile,
    verdict: report?.verdict ?? null,
    error: error ?? (report && failureOf(report)),
    iterations: report?.loop?.iterations ?? null,
    bytesPerIteration: report?.leak ? report.leak.bytesPerIteration : report?.loop ? none : null,
    bytesPerSecond: report?.leak ? report.leak.bytesPerSecond : timed ? none : null,
    bytes: report?.leak?.bytes ?? none,
    peakBytes: report?.peakBytes || null,
    devicePeakBytes,
    seconds: report && timed && report.run.command ? report.run.seconds : null,
    compilations: compiles ? report.compilations.reduce((sum, line) => sum + line.count, 0) : null,
  };
}

/** How the program failed, if it did. */
export function failureOf(report: Report): string | null {
  const { exit } = report.run;
  const ending = endingTitle(report);
  if (ending) return ending.replace(/^./, (initial) => initial.toLowerCase());
  if (exit?.cancelled) return "cancelled";
  if (exit?.signal) return `killed by ${exit.signal}`;
  return exit?.code ? `exit status ${exit.code}` : null;
}

/** The header, then a row for each result. A column that no run has a figure for is left out. */
export function variantCells(results: VariantResult[]): string[][] {
  const rows = results.map(variantRow);
  const show = (value: number | null | undefined, format: (value: number) => string) =>
    value === null || value === undefined ? NOT_MEASURED : format(value);
  const columns: [string, (row: VariantRow, report: Report | null) => string][] = [
    ["Run", (row) => row.name],
    ["Verdict", (row) => (row.verdict ? VERDICT_WORDS[row.verdict] + (row.error ? ` (${row.error})` : "") : "failed")],
    ["Growth", (row, report) => (report?.leak ? formatRate(report.leak) : show(row.bytes, () => "none"))],
    ["In all", (row) => show(row.bytes || null, formatByteChange)],
    ["Iterations", (row) => show(row.iterations, formatCount)],
    ["Peak", (row) => show(row.peakBytes, formatBytes)],
    ["Time", (row) => show(row.seconds, formatDuration)],
    ["Compilations", (row) => show(row.compilations, formatCount)],
  ];
  const devices = [...new Set(rows.flatMap((row) => Object.keys(row.devicePeakBytes)))].sort();
  for (const device of devices) columns.push([device, (row) => show(row.devicePeakBytes[device], formatBytes)]);
  const filled = columns
    .map(([title, cell]) => [title, ...rows.map((row, index) => cell(row, results[index]?.report ?? null))])
    .filter(([, ...cells]) => cells.some((cell) => cell !== NOT_MEASURED));
  return [0, ...rows.map((_, index) => index + 1)].map((line) => filled.map((column) => column[line] as string));
}

/** Each run against the first that has a report. */
export function compareVariants(results: VariantResult[]): VariantComparison[] {
  const [first, ...rest] = results.flatMap(({ name, report }) => (report ? [{ name, report }] : []));
  if (!first) return [];
  return rest.map(({ name, report }) => ({ before: first.name, after: name, ...compareReports(first.report, report) }));
}
