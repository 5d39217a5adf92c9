// Records a program. Nothing here analyses, so the extension host may call it.
import { rmSync, statSync } from "node:fs";
import type { Exit } from "../../core/model/run";
import type { LaunchRequest } from "../../protocol/launch";
import { type Launch, prepareLaunch } from "../launch";
import { type ChildConsole, PIPE_VARIABLES, startChild } from "../processes/child";
import type { ControlChannel } from "../processes/control-channel";
import { startInTerminal, type TerminalOptions } from "../processes/terminal";
import type { Interpreter } from "../python/interpreter";
import { explainStartFailure } from "../python/start-failure";
import { superviseProcess } from "../recording";
import { reserveRunFile } from "../store/run-file-writer";

export interface RecordOptions {
  /** The folder of the bundles, which holds `helper`. */
  distFolder: string;
  /** The run file, or the folder to name one in. One that is still empty when the start fails is removed. */
  out: string | { folder: string };
  /** Where the program's standard streams go. */
  console: ChildConsole | ({ kind: "terminal" } & Omit<TerminalOptions, "distFolder">);
  /** Whether the program ends when this process is gone, as it should under a debug adapter. */
  endsWithLauncher?: boolean;
  /** Settings for the helper's debugger. */
  debugger?: object;
  /** Trouble with the recording that the user must hear of at once, such as a run file that was removed. */
  onNotice?(sentence: string): void;
}

export interface Recording {
  pid: number;
  runFile: string;
  interpreter: Interpreter;
  control: ControlChannel;
  ended: Promise<Ending>;
  /** Has every followed process take a snapshot and look for holders. Throws UserError if none did. */
  inspect(): Promise<void>;
  /** Keeps the results, and leaves no process of the tree. */
  cancel(): Promise<void>;
}

export interface Ending {
  exit: Exit;
  /** Another than the recording began with, if that one could not be kept. */
  runFile: string;
  /** A sentence with the cause and the cure, if the program never started. */
  startFailure: string | null;
  /** The same, if records were lost. */
  recordingFailure: string | null;
}

/** Settles once the program has started. Throws UserError. */
export async function record(request: LaunchRequest, options: RecordOptions): Promise<Recording> {
  const { console, distFolder } = options;
  const launch = await prepare(request, options);
  const supervised =
    console.kind === "terminal"
      ? await startInTerminal(launch, { ...console, distFolder })
      : (({ pid, exited }) => superviseProcess(launch, pid, exited))(startChild(launch, console));
  const { runFile, interpreter, control } = launch;
  const ended = supervised.ended.then(async (exit) => ({
    exit,
    runFile,
    startFailure: await explainStartFailure(launch, exit),
    recordingFailure: null,
  }));
  return { ...supervised, runFile, interpreter, control, ended };
}

async function prepare(request: LaunchRequest, options: RecordOptions): Promise<Launch> {
  const { out, console } = options;
  const name = request.label?.replace(/[\\/]/g, "_") ?? request.script ?? request.module ?? "";
  const runFile = typeof out === "string" ? out : reserveRunFile(out.folder, name);
  const env = console.kind === "pipe" ? { ...PIPE_VARIABLES, ...request.env } : request.env;
  try {
    return await prepareLaunch({ ...request, env }, { ...options, runFile });
  } catch (error) {
    removeIfEmpty(runFile);
    throw error;
  }
}

function removeIfEmpty(path: string): void {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size === 0) rmSync(path);
  } catch {
    // It was never made.
  }
}
