// Drives the built `leakline` command, as a user's script would.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Report } from "../../src/core/model/report";
import { defaultPython } from "./environments";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli.js");

export interface Outcome {
  /** As a shell reports it: 128 plus the number of a fatal signal. */
  status: number;
  stdout: string;
  stderr: string;
}

export interface ExecuteOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdin?: string;
}

/** A folder with these files. It stays if the test fails, since a run that went wrong may be hard to get again. */
export function scratch(files: Record<string, string> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "leakline-test-")));
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") console.error(`Kept ${folder}`);
    else rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export async function execute(file: string, args: string[], options: ExecuteOptions = {}): Promise<Outcome> {
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: "1", ...options.env };
  const child = spawn(file, args, { cwd: options.cwd, env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(options.stdin);
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (code, signal) =>
      resolve({ status: signal ? 128 + constants.signals[signal] : (code ?? 1), ...output }),
    );
  });
}

export function leakline(args: string[], options?: ExecuteOptions): Promise<Outcome> {
  return execute(process.execPath, [CLI, ...args], options);
}

export async function reportOf(runFile: string): Promise<Report> {
  const outcome = await leakline(["report", runFile, "--json"]);
  if (outcome.status !== 0) throw new Error(`report failed: ${outcome.stderr}`);
  return JSON.parse(outcome.stdout);
}

export interface ProfileOptions extends ExecuteOptions {
  python?: string;
  /** For `leakline run`, before the program. */
  flags?: string[];
}

/** `program` is a script with its arguments, or `-m` and a module. */
export async function profile(program: string[], options: ProfileOptions = {}) {
  const folder = scratch();
  const runFile = join(folder, "run.leakline");
  const flags = ["--quiet", "--python", options.python ?? defaultPython, "--out", runFile, ...(options.flags ?? [])];
  const outcome = await leakline(["run", ...flags, ...program], { cwd: folder, ...options });
  return { ...outcome, runFile, report: await reportOf(runFile) };
}
