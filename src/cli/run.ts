import type { Command } from "commander";
import { UserError } from "../core/user-error";
import { inheritedDescriptors } from "../runner/processes/inheritance";
import { type Ending, type Recording, record } from "../runner/service/record";
import { EXIT_STATUS } from "./exit-status";
import { addGateOptions, applyGate, type GateOptions, isGated } from "./leak-gate";
import { addProgramOptions, type ProgramOptions, requestFor } from "./program-options";
import { endAs, relaySignals } from "./signal-relay";
import { printDuringRun, printMessage } from "./terminal";

interface RunOptions extends ProgramOptions, GateOptions {
  out?: string;
  label?: string;
  quiet?: boolean;
}

export function addRunCommand(program: Command): void {
  const command = program
    .command("run")
    .description("run a Python program, record its memory and say whether it leaks");
  addProgramOptions(command)
    .option("--out <file>", "the run file (default: NAME-DATE-TIME.leakline, here)")
    .option("--label <name>", "what comparisons call this run")
    .option("--quiet", "print no summary");
  addGateOptions(command).action(run);
}

async function run(words: string[], options: RunOptions): Promise<void> {
  let recording: Recording | undefined;
  let stopRelay = () => {};
  let ending: Ending;
  try {
    recording = await record(
      { ...requestFor(words, options), label: options.label },
      {
        distFolder: __dirname,
        out: options.out ?? { folder: process.cwd() },
        console: { kind: "inherit", descriptors: inheritedDescriptors() },
        onNotice: printDuringRun,
        // Until then, a signal ends this process as it would any other.
        beforeStart() {
          stopRelay = relaySignals(() => recording);
        },
      },
    );
    ending = await recording.ended;
  } finally {
    stopRelay();
  }

  let status: number | null = null;
  try {
    if (!options.quiet || isGated(options)) status = await conclude(ending, options);
  } catch (error) {
    // Our failure must not hide how the program ended, nor let a gate pass.
    await printMessage(error instanceof UserError ? error.message : `The run could not be analysed: ${error}`);
    if (isGated(options)) status = error instanceof UserError ? EXIT_STATUS.userError : EXIT_STATUS.internalError;
  }
  const { exit, recordingFailure } = ending;
  if (recordingFailure) await printMessage(recordingFailure);
  if (recordingFailure && isGated(options)) status = EXIT_STATUS.userError;
  endAs(exit.code === 0 && status !== null ? { code: status, signal: null } : exit);
}

/** Prints the summary. Returns the gate's status, or null if the program's own stands. */
async function conclude(
  { runFile, startFailure, recordingFailure }: Ending,
  options: RunOptions,
): Promise<number | null> {
  if (startFailure) {
    await printMessage(startFailure);
    return null;
  }
  // Loaded only here, so that a quiet run does not pay for the analysis.
  const { reportOnFiles } = await import("../runner/service/report");
  const { printSummary } = await import("./summary");
  const report = await reportOnFiles([runFile]);
  if (recordingFailure && report.processes.length === 0) return null;
  if (!options.quiet) await printSummary(process.stderr, report, { runFile });
  return recordingFailure ? null : applyGate(report, options);
}
