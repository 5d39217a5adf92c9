// What `run` and `attach` print and decide once a recording has ended.
import type { Command } from "commander";
import { UserError } from "../core/user-error";
import type { Ending } from "../runner/service/record";
import { EXIT_STATUS } from "./exit-status";
import { addGateOptions, applyGate, type GateOptions, isGated } from "./leak-gate";
import { printMessage } from "./printing/terminal";

export interface ResultOptions extends GateOptions {
  out?: string;
  label?: string;
  quiet?: boolean;
}

export function addResultOptions(command: Command): Command {
  command
    .option("--out <file>", "the run file (default: NAME-DATE-TIME.leakline, here)")
    .option("--label <name>", "what comparisons call this run")
    .option("--quiet", "print no summary");
  return addGateOptions(command);
}

/** Returns the gate's status, or null if the program's own stands. */
export async function conclude(ending: Ending, options: ResultOptions): Promise<number | null> {
  let status: number | null = null;
  try {
    if (!options.quiet || isGated(options)) status = await summariseAndJudge(ending, options);
  } catch (error) {
    // Our failure must not hide how the program ended, nor let a gate pass.
    await printMessage(error instanceof UserError ? error.message : `The run could not be analysed: ${error}`);
    if (isGated(options)) status = error instanceof UserError ? EXIT_STATUS.userError : EXIT_STATUS.internalError;
  }
  const { recordingFailure } = ending;
  if (recordingFailure) await printMessage(recordingFailure);
  return recordingFailure && isGated(options) ? EXIT_STATUS.userError : status;
}

async function summariseAndJudge(
  { runFile, startFailure, recordingFailure }: Ending,
  options: ResultOptions,
): Promise<number | null> {
  if (startFailure) {
    await printMessage(startFailure);
    return null;
  }
  // Loaded only here, so that a quiet run does not pay for the analysis.
  const { reportOnFiles } = await import("../runner/service/report");
  const { printSummary } = await import("./printing/summary");
  const report = await reportOnFiles([runFile]);
  if (recordingFailure && report.processes.length === 0) return null;
  if (!options.quiet) await printSummary(process.stderr, report, { runFile });
  return recordingFailure ? null : applyGate(report, options);
}
