import { rmSync } from "node:fs";
import type { Command } from "commander";
import type { Exit } from "../core/model/run";
import { UserError } from "../core/user-error";
import type { LaunchRequest } from "../protocol/launch";
import { type Launch, prepareLaunch } from "../runner/launch";
import { inheritedDescriptors, keepNohup } from "../runner/processes/inheritance";
import { type Recording, startRecording } from "../runner/recording";
import { reserveRunFile } from "../runner/store/run-file-writer";
import { EXIT_STATUS } from "./exit-status";
import { addGateOptions, applyGate, type GateOptions } from "./leak-gate";
import { addProgramOptions, type ProgramOptions, requestFor } from "./program-options";
import { endAs, relaySignals } from "./signal-relay";
import { printMessage } from "./terminal";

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
  const descriptors = inheritedDescriptors();
  const launch = keepNohup(await prepare({ ...requestFor(words, options), label: options.label }, options.out));

  let recording: Recording | undefined;
  const stopRelay = relaySignals(() => recording);
  let exit: Exit;
  try {
    recording = startRecording(launch, "inherit", descriptors);
    exit = await recording.ended;
  } finally {
    stopRelay();
  }

  let status: number | null = null;
  try {
    if (!options.quiet || options.failOnLeak) status = await conclude(launch, exit, options);
  } catch (error) {
    // Our failure must not hide how the program ended, nor let a gate pass.
    await printMessage(error instanceof UserError ? error.message : `The run could not be analysed: ${error}`);
    if (options.failOnLeak) status = error instanceof UserError ? EXIT_STATUS.userError : EXIT_STATUS.internalError;
  }
  endAs(exit.code === 0 && status !== null ? { code: status, signal: null } : exit);
}

async function prepare(request: LaunchRequest, out: string | undefined): Promise<Launch> {
  const runFile = out ?? reserveRunFile(request.cwd, request.script ?? request.module ?? "");
  try {
    return await prepareLaunch(request, { distFolder: __dirname, runFile });
  } catch (error) {
    if (out === undefined) rmSync(runFile, { force: true });
    throw error;
  }
}

/** Prints the summary. Returns the gate's status, or null if the program's own stands. */
async function conclude(launch: Launch, exit: Exit, options: RunOptions): Promise<number | null> {
  // Loaded only here, so that a quiet run does not pay for the analysis.
  const { explainStartFailure } = await import("../runner/python/start-failure");
  const { readRunFile } = await import("../runner/store/run-file");
  const { reportOn } = await import("../core/analyse");
  const { printSummary } = await import("./summary");

  const failure = await explainStartFailure(launch, exit);
  if (failure) {
    await printMessage(failure);
    return null;
  }
  const report = reportOn(await readRunFile(launch.runFile));
  if (!options.quiet) await printSummary(process.stderr, report, { runFile: launch.runFile });
  // Our own last record is missing.
  if (report.run.exit === null) {
    await printMessage("The run file could not be written to its end, as on a full disk; make room and run again.");
  }
  return applyGate(report, options);
}
