// Records a program. Nothing here analyses, so the extension host may call it.
import { resolve } from "node:path";
import type { LaunchRequest } from "../../protocol/launch";
import { type Launch, type LaunchOptions, prepareLaunch } from "../launch";
import { prepareKernelRun } from "../notebook/kernel-run";
import { type ChildConsole, startChild } from "../processes/child";
import type { ControlChannel } from "../processes/control-channel";
import { startInTerminal, type TerminalConsole } from "../processes/terminal";
import { findPython, locatePython } from "../python/interpreter";
import { removeIfEmpty, reserveRunFile } from "../store/run-file-writer";
import { type Supervision, supervise } from "../supervision";

export type { Ending } from "../supervision";

export interface RecordOptions extends LaunchOptions {
  /** The run file, or the folder to name one in. One that is still empty when the start fails is removed. */
  out: string | { folder: string };
  /** Where the program's standard streams go. */
  console: ChildConsole | TerminalConsole;
  /** Called when the checks are over and the program is about to start. */
  beforeStart?(): void;
}

export interface Recording extends Supervision {
  pid: number;
  runFile: string;
  control: ControlChannel;
}

/** Settles once the program has started. Throws UserError. */
export async function record(request: LaunchRequest, options: RecordOptions): Promise<Recording> {
  const { out, console, distFolder } = options;
  const name = request.label?.replace(/[\\/]/g, "_") ?? request.script ?? request.module ?? request.command ?? "";
  const runFile = resolve(typeof out === "string" ? out : reserveRunFile(out.folder, name));
  let launch: Launch | undefined;
  try {
    launch = await prepareLaunch(request, runFile, options);
    const kernel = prepareKernelRun(launch);
    const { invocation, control } = { ...launch, ...kernel };
    options.beforeStart?.();
    const started =
      console.kind === "terminal"
        ? await startInTerminal(invocation, console, {
            python: await anyPython(request, launch),
            folder: control.folder,
            distFolder,
          })
        : startChild(invocation, console);
    return { ...supervise(launch, kernel?.sendCells(started, console) ?? started), pid: started.pid, runFile, control };
  } catch (error) {
    launch?.close();
    removeIfEmpty(runFile);
    throw error;
  }
}

/** A command need not be a Python itself. */
async function anyPython(
  { python }: LaunchRequest,
  { program: { command, env, python: own } }: Launch,
): Promise<string> {
  return own?.target.python ?? (python ? locatePython(python, command.cwd, env) : findPython(command.cwd, env));
}
