// Starts the program as a child of this process.
import { type StdioOptions, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import type { Environment } from "../python/environment";
import { keepNohup } from "./inheritance";

export type ChildConsole =
  | {
      kind: "inherit";
      /** More of this process's descriptors that the program gets, under the same numbers. */
      descriptors?: number[];
      /** Keeps this process's standard output free of the program's. */
      printsToStandardError?: boolean;
    }
  | { kind: "pipe"; onOutput(text: string, stream: "stdout" | "stderr"): void };

/** Into a pipe, Python would write late and in the locale's encoding. */
const PIPE_VARIABLES = { PYTHONUNBUFFERED: "1", PYTHONIOENCODING: "utf-8" };
/** A child that outlives the program may keep its pipes open. */
const LAST_OUTPUT_MS = 3000;

export interface Invocation {
  executable: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Environment;
}

export type ExitStatus = Pick<Exit, "code" | "signal">;

export interface StartedProgram {
  pid: number;
  exited: Promise<ExitStatus>;
}

export function cannotStart(executable: string): UserError {
  return new UserError(`${executable} could not be started; check that it runs in a terminal.`);
}

/** `exited` waits for the last of the piped output. Throws UserError. */
export function startChild(invocation: Invocation, console: ChildConsole): StartedProgram {
  const isPiped = console.kind === "pipe";
  const { executable, args, cwd } = isPiped ? invocation : keepNohup(invocation);
  const env = { ...(isPiped && PIPE_VARIABLES), ...invocation.env };
  const child = spawn(executable, args, { cwd, env, stdio: streamsFor(console), windowsHide: isPiped });
  // Node reports a failure to start later, as an event, but it shows at once in the missing pid.
  child.on("error", () => {});
  if (child.pid === undefined) throw cannotStart(executable);
  for (const stream of ["stdout", "stderr"] as const) {
    if (isPiped) child[stream]?.setEncoding("utf8").on("data", (text: string) => console.onOutput(text, stream));
  }
  const exited = new Promise<ExitStatus>((resolve) => {
    child.once("close", (code, signal) => resolve({ code, signal }));
    child.once("exit", (code, signal) => sleep(LAST_OUTPUT_MS, { code, signal }, { ref: false }).then(resolve));
  });
  return { pid: child.pid, exited };
}

function streamsFor(console: ChildConsole): StdioOptions {
  if (console.kind === "pipe") return ["ignore", "pipe", "pipe"];
  const { descriptors = [], printsToStandardError } = console;
  const others = Array.from({ length: Math.max(2, ...descriptors) - 2 }, (_, at) => at + 3);
  const inherited = others.map((number) => (descriptors.includes(number) ? number : "ignore"));
  return [0, printsToStandardError ? 2 : 1, 2, ...inherited];
}
