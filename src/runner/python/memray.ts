// "Rerun with native stacks": runs the program under memray, which unwinds C and C++ frames, and imports the result.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { memrayToEvidence } from "../../formats/memray";
import type { LaunchRequest } from "../../protocol/launch";
import { endTree } from "../processes/end-tree";
import { openProcessTable } from "../processes/process-table";
import { ProcessTree } from "../processes/process-tree";
import { writeEvidence } from "../store/import-evidence";
import { createRunFile, headerRecord } from "../store/run-file-writer";
import { environmentWith } from "./environment";
import { describeInterpreter, findPython, locatePython } from "./interpreter";
import { readMemrayCapture, requireMemray } from "./memray-reader";

export interface NativeStacksOptions {
  /** The run file to write. */
  out: string;
  distFolder: string;
  stdio: "inherit" | "pipe";
  onSpawn?(child: ChildProcess): void;
  /** Ends the program early. What was captured is still imported. */
  signal?: AbortSignal;
}

export async function recordNativeStacks(request: LaunchRequest, options: NativeStacksOptions): Promise<void> {
  const cwd = resolve(request.cwd);
  const env = environmentWith(request.env);
  const python = request.python ? locatePython(request.python, cwd, env) : await findPython(cwd, env);
  const target = { python, distFolder: options.distFolder, cwd, env };
  const { libraryRoots } = await describeInterpreter(target);
  await requireMemray(target);
  // So that an unwritable file is refused before a long run, not after it.
  createRunFile(options.out, [headerRecord(null, null)]);
  const folder = await mkdtemp(join(tmpdir(), "leakline-memray-"));
  try {
    const program = request.module ? ["-m", request.module] : [resolve(cwd, request.script ?? "")];
    const flags = ["--quiet", "--native", "--follow-fork", "--no-compress", "--output", join(folder, "capture")];
    const child = spawn(python, ["-m", "memray", "run", ...flags, ...program, ...request.args], {
      cwd,
      env,
      stdio: options.stdio,
    });
    options.onSpawn?.(child);
    await untilEnded(child, folder, options.signal);
    const captures = [];
    for (const name of (await readdir(folder)).sort())
      captures.push(await readMemrayCapture(join(folder, name), target));
    if (captures.length === 0) throw new UserError("memray recorded nothing; the program's output says why.");
    const evidence = memrayToEvidence(captures);
    if (child.exitCode) evidence.notes.push(`The program ended with exit status ${child.exitCode}.`);
    const label = `${baseName(request.script ?? request.module ?? "")} with native stacks`;
    writeEvidence(evidence, options.out, label, { workspaceFolders: [cwd], libraryRoots });
  } catch (error) {
    await rm(options.out, { force: true });
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function untilEnded(child: ChildProcess, marker: string, signal: AbortSignal | undefined): Promise<void> {
  const table = openProcessTable();
  let ending: Promise<void> | undefined;
  const end = () => {
    if (table && child.pid !== undefined) ending = endTree(new ProcessTree(table, child.pid, marker));
  };
  if (signal?.aborted) end();
  signal?.addEventListener("abort", end);
  try {
    await once(child, "exit");
    await ending;
  } finally {
    signal?.removeEventListener("abort", end);
  }
}
