import { type Command, InvalidArgumentError, Option } from "commander";
import type { Report } from "../core/model/report";
import { formatBytes, formatRate } from "../core/wording/units";
import { EXIT_STATUS } from "./exit-status";
import { peakFailure } from "./peak-gate";
import { printMessage } from "./printing/terminal";

export interface GateOptions {
  failOnLeak?: boolean;
  /** Bytes per iteration. */
  budget?: number;
  /** Bytes. */
  maxPeak?: number;
}

const UNITS: Record<string, number> = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 1024, mib: 1024 ** 2, gib: 1024 ** 3 };

export function addGateOptions(command: Command): Command {
  return command
    .option("--fail-on-leak", `exit with status ${EXIT_STATUS.leak} if the verdict is "leak"`)
    .addOption(
      new Option("--budget <bytes>", "as --fail-on-leak, but allow this much per iteration, such as 512 or 4KiB")
        .argParser(parseBytes)
        .implies({ failOnLeak: true }),
    )
    .option(
      "--max-peak <size>",
      `exit with status ${EXIT_STATUS.peak} if memory peaks above this, such as 2GiB`,
      parseBytes,
    );
}

export function isGated({ failOnLeak, maxPeak }: GateOptions): boolean {
  return failOnLeak === true || maxPeak !== undefined;
}

/** Says why the run fails the gate, or that it passes unjudged. Returns the status to exit with if it fails. */
export async function applyGate(report: Report, options: GateOptions): Promise<number | null> {
  const lost = whyRecordingFailed(report);
  if (lost !== null && isGated(options)) {
    await printMessage(`The recording failed, so it cannot pass: ${lost}. Record the program again.`);
    return EXIT_STATUS.userError;
  }
  const reason = gateFailure(report, options);
  if (reason !== null) await printMessage(reason);
  else if (options.failOnLeak && report.verdict === "inconclusive") {
    await printMessage(`The run is inconclusive, so it passes. ${report.summary}`);
  }
  const tooHigh = options.maxPeak === undefined ? null : peakFailure(report, options.maxPeak);
  if (tooHigh !== null) await printMessage(tooHigh);
  if (reason !== null) return EXIT_STATUS.leak;
  return tooHigh === null ? null : EXIT_STATUS.peak;
}

/** A launcher ends every run with an `exit` record, unless it could not write or was killed. */
function whyRecordingFailed({ complete, verdict, run }: Report): string | null {
  if (run.exit) return run.exit.failure ?? null;
  return complete || verdict === "leak" ? null : "its file stops before the program's end, as on a full disk";
}

/** Why the run fails the gate, or null if it passes. */
export function gateFailure(
  report: Pick<Report, "verdict" | "leak">,
  { failOnLeak, budget }: GateOptions,
): string | null {
  if (!failOnLeak || report.verdict !== "leak") return null;
  const leak = report.leak ? `A leak of ${formatRate(report.leak)}` : "A leak";
  if (budget === undefined) return `${leak} was found.`;
  const rate = report.leak?.bytesPerIteration ?? null;
  if (rate === null) return `${leak} was found, and no loop to hold it to the budget; name one with --step.`;
  return rate > budget ? `${leak} is over the budget of ${formatBytes(budget)}.` : null;
}

export function parseBytes(text: string): number {
  const [, digits, unit] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(text) ?? [];
  const factor = UNITS[unit?.toLowerCase() || "b"];
  if (digits === undefined || typeof factor !== "number")
    throw new InvalidArgumentError("Give bytes, such as 512 or 4KiB.");
  return Number(digits) * factor;
}
