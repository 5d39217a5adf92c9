// guppy3 comes from the user's environment, or from a folder of our own that leaves that environment alone.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { UserError } from "../../core/user-error";
import { reasonFor } from "../store/file-errors";
import { makeFolder } from "../store/make-folder";
import { environmentWith } from "./environment";
import { describeInterpreter, filesOf, type Interpreter, locatePython } from "./interpreter";
import { type ProbeTarget, probePath, runProbe } from "./probe";
import { ProbeCache } from "./probe-cache";

const GuppyCheck = v.object({
  ok: v.boolean(),
  reason: v.nullable(v.string()),
  /** The release that suits the interpreter, or null where there is none. */
  requirement: v.nullable(v.string()),
});

export interface GuppyStatus extends v.InferOutput<typeof GuppyCheck> {
  /** For `LaunchRequest.guppyFolder`. Null unless the guppy3 that works is in a folder of ours. */
  folder: string | null;
}

export interface GuppyOptions {
  distFolder: string;
  cwd?: string;
}

/** Whether the interpreter has a guppy3 that works, of its own or in `storageFolder`. */
export async function guppyStatus(python: string, storageFolder: string, options: GuppyOptions): Promise<GuppyStatus> {
  const { target, interpreter, folder } = await storageFor(python, storageFolder, options);
  return findGuppy(target, interpreter, folder);
}

/** Installs with the interpreter's own pip, and so with the user's package index. Throws UserError. */
export async function installGuppy(
  python: string,
  storageFolder: string,
  options: GuppyOptions & { signal?: AbortSignal },
): Promise<GuppyStatus> {
  const { target, interpreter, folder } = await storageFor(python, storageFolder, options);
  const before = await findGuppy(target, interpreter, folder);
  if (before.ok) return before;
  if (!before.requirement) {
    throw new UserError(`No guppy3 release works on this Python ${interpreter.version}; holders are found without it.`);
  }
  const draft = await draftBeside(folder);
  try {
    await pipInstall({ ...target, python: interpreter.executable }, before.requirement, draft, options.signal);
    await rm(folder, { recursive: true, force: true });
    await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  const after = await findGuppy(target, interpreter, folder);
  if (after.ok) return after;
  throw new UserError(`guppy3 was installed but fails its check (${after.reason}); holders are found without it.`);
}

export async function findGuppy(target: ProbeTarget, interpreter: Interpreter, folder?: string): Promise<GuppyStatus> {
  const own = await checkGuppy(target, interpreter, []);
  if (own.ok || !folder || !existsSync(folder)) return { ...own, folder: null };
  const stored = await checkGuppy(target, interpreter, [folder]);
  return { ...stored, folder: stored.ok ? folder : null };
}

async function checkGuppy(target: ProbeTarget, interpreter: Interpreter, folders: string[]) {
  const cache = new ProbeCache(target, ["guppy", interpreter.executable, ...folders]);
  const known = cache.read();
  if (v.is(GuppyCheck, known)) return known;

  const outcome = await runProbe(target, "guppy_check", folders);
  if (!("answer" in outcome) || !v.is(GuppyCheck, outcome.answer)) {
    const failure = "failure" in outcome ? outcome.failure : "it gave no answer";
    return { ok: false, reason: `guppy3's check failed: ${failure}.`, requirement: null };
  }
  cache.write(outcome.answer, [...filesOf(interpreter), ...folders, probePath(target.distFolder, "guppy_check")]);
  return outcome.answer;
}

async function storageFor(python: string, storageFolder: string, { distFolder, cwd = process.cwd() }: GuppyOptions) {
  const env = environmentWith();
  const target = { python: locatePython(python, cwd, env), distFolder, cwd, env };
  const interpreter = await describeInterpreter(target);
  return { target, interpreter, folder: join(storageFolder, `guppy3-${interpreter.abi}`) };
}

async function draftBeside(folder: string): Promise<string> {
  try {
    makeFolder(dirname(folder));
    return await mkdtemp(`${folder}.draft-`);
  } catch (error) {
    throw new UserError(`Cannot write to ${dirname(folder)}: ${reasonFor(error)}; mend that and install again.`);
  }
}

function pipInstall(target: ProbeTarget, requirement: string, folder: string, signal?: AbortSignal): Promise<void> {
  const args = ["-m", "pip", "install", "--no-input", "--no-user", "--no-deps", "--target", folder, requirement];
  // Not in the user's folder, where `-m pip` would run a pip.py of theirs.
  const options = { cwd: folder, env: { ...target.env, PIP_REQUIRE_VIRTUALENV: "0" }, signal, windowsHide: true };
  return new Promise((resolve, reject) => {
    execFile(target.python, args, options, (error, _output, errors) => {
      if (!error) return resolve();
      if (signal?.aborted) return reject(error);
      const cause = errors.split("\n").findLast((line) => /error|no module/i.test(line)) ?? error.message;
      reject(
        new UserError(`pip could not install ${requirement} (${cause.trim()}); install it yourself, or go without.`),
      );
    });
  });
}
