// A probe is a script in helper/probes that runs in a throwaway process and prints one line of JSON.
import { execFile } from "node:child_process";
import { join } from "node:path";
import type { Environment } from "./environment";

const PROBE_TIMEOUT_MS = 120_000;

export interface ProbeTarget {
  /** An absolute path. */
  python: string;
  distFolder: string;
  /** A version manager's shim picks the interpreter by folder and environment. */
  cwd: string;
  env: Environment;
  /** Whose interpreter it is, where that is another account: root must not run its programs as root. */
  owner?: { uid: number; gid: number };
}

export type ProbeOutcome = { answer: unknown } | { failure: string };

export function probePath(distFolder: string, name: string): string {
  return join(distFolder, "helper", "probes", `${name}.py`);
}

export function runProbe(target: ProbeTarget, name: string, args: string[] = []): Promise<ProbeOutcome> {
  const options = {
    ...target.owner,
    cwd: target.cwd,
    env: { ...target.env, PYTHONDONTWRITEBYTECODE: "1", PYTHONINSPECT: "" },
    timeout: PROBE_TIMEOUT_MS,
    killSignal: "SIGKILL" as const,
    windowsHide: true,
  };
  return new Promise<ProbeOutcome>((resolve) => {
    const child = execFile(target.python, [probePath(target.distFolder, name), ...args], options, (error, out, err) => {
      const answer = error ? undefined : lastJsonObject(out);
      resolve(answer === undefined ? { failure: describeFailure(error, err) } : { answer });
    });
    child.stdin?.end();
  }).catch((error: Error) => ({ failure: error.message }));
}

/** A `sitecustomize` or a wrapper script may print lines of its own. */
function lastJsonObject(output: string): unknown {
  for (const line of output.split("\n").reverse()) {
    if (!line.startsWith("{")) continue;
    try {
      return JSON.parse(line);
    } catch {}
  }
  return undefined;
}

function describeFailure(error: { code?: unknown; signal?: unknown; killed?: boolean } | null, stderr: string): string {
  if (!error) return "it gave no answer";
  if (error.killed) return "it did not answer in time";
  if (error.signal) return `it was ended by ${error.signal}`;
  const lines = stderr.split("\n").filter((line) => line.trim() !== "");
  const telling = lines.findLast((line) => /error/i.test(line)) ?? lines[0];
  return telling?.trim().slice(0, 300) ?? `it ended with status ${error.code}`;
}
