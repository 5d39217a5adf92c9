// "Rerun with native stacks": runs the program under memray, which unwinds C and C++ frames, and imports the result.
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { memrayToEvidence } from "../../formats/memray";
import type { LaunchRequest } from "../../protocol/launch";
import { type ChildConsole, type ExitStatus, type StartedProgram, startChild } from "../processes/child";
import { endTree } from "../processes/end-tree";
import { openProcessTable } from "../processes/process-table";
import { ProcessTree } from "../processes/process-tree";
import { writeEvidence } from "../store/import-evidence";
import { refuseIfBeingRecorded } from "../store/recorders";
import { createRunFile, headerRecord } from "../store/run-file-writer";
import { readMemrayCapture, requireMemray } from "./memray-reader";
import { resolveProgram } from "./program";

export interface NativeStacksOptions {
  /** The run file to write. */
  out: string;
  distFolder: string;
  console: ChildConsole;
  onStart?(program: StartedProgram): void;
  /** Ends the program early. What was captured is still imported. */
  signal?: AbortSignal;
}

export async function recordNativeStacks(request: LaunchRequest, options: NativeStacksOptions): Promise<void> {
  const program = await resolveProgram(request, options.distFolder);
  if (program.notebook) throw new UserError("memray cannot follow a notebook's cells; move the code into a script.");
  if (!program.python) throw new UserError("memray cannot follow a command; name a script or a module.");
  const { target, interpreter } = program.python;
  const { python, cwd, env } = target;
  await requireMemray(target);
  await refuseIfBeingRecorded(options.out);
  // So that an unwritable file is refused before a long run, not after it.
  createRunFile(options.out, [headerRecord(null, null)]);
  const folder = await mkdtemp(join(tmpdir(), "leakline-memray-"));
  try {
    const flags = ["--quiet", "--native", "--follow-fork", "--no-compress", "--output", join(folder, "capture")];
    const underMemray = [...(request.pythonArgs ?? []), "-m", "memray", "run", ...flags, ...program.args];
    const started = startChild({ executable: python, args: underMemray, cwd, env }, options.console);
    options.onStart?.(started);
    const status = await untilEnded(started, folder, options.signal);
    const captures = [];
    for (const name of (await readdir(folder)).sort())
      captures.push(await readMemrayCapture(join(folder, name), target));
    if (captures.length === 0) throw new UserError("memray recorded nothing; the program's output says why.");
    const evidence = memrayToEvidence(captures);
    if (status.code) evidence.notes.push(`The program ended with exit status ${status.code}.`);
    const label = `${baseName(program.command.script ?? request.module ?? "")} with native stacks`;
    writeEvidence(evidence, options.out, label, { workspaceFolders: [cwd], libraryRoots: interpreter.libraryRoots });
  } catch (error) {
    await rm(options.out, { force: true });
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function untilEnded({ pid, exited }: StartedProgram, marker: string, signal?: AbortSignal): Promise<ExitStatus> {
  const table = openProcessTable();
  let ending: Promise<void> | undefined;
  const end = () => {
    if (table) ending = endTree(new ProcessTree(table, pid, marker));
  };
  if (signal?.aborted) end();
  signal?.addEventListener("abort", end);
  try {
    const status = await exited;
    await ending;
    return status;
  } finally {
    signal?.removeEventListener("abort", end);
  }
}
