// Starts the program in a terminal that someone else opens. An editor may type the command into a shell there, so
// it names only a small starter: the program's arguments and secrets reach that through a private file.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/user-error";
import { cannotStart, type ExitStatus, type Invocation, type StartedProgram } from "./child";
import { isRunning } from "./process-table";

const POLL_INTERVAL_MS = 25;
const START_TIMEOUT_MS = 60_000;

export interface TerminalConsole {
  kind: "terminal";
  /** Gives up, unless the program has already started. */
  signal: AbortSignal;
  /** Runs this command in a terminal. */
  open(argv: string[]): Promise<void>;
}

/** `python` runs the starter, and `folder` is a private one for talking to it. Throws UserError when the program did not start. */
export async function startInTerminal(
  { executable, args, cwd, env }: Invocation,
  terminal: TerminalConsole,
  { python, folder, distFolder }: { python: string; folder: string; distFolder: string },
): Promise<StartedProgram> {
  const file = (name: string) => join(folder, `${name}.json`);
  writeFileSync(file("command"), JSON.stringify({ argv: [executable, ...args], cwd, env: changesIn(env) }));
  await terminal.open([python, "-I", join(distFolder, "helper", "terminal_starter.py"), folder]);
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!existsSync(file("started"))) {
    // The starter removes the command as it takes it, so whoever removes it first decides whether it runs.
    if (Date.now() > deadline || (terminal.signal.aborted && withdraw(file("command")))) {
      throw new UserError("The terminal did not start the program; look there for the reason, and try again.");
    }
    await sleep(POLL_INTERVAL_MS);
  }
  const { pid, starterPid } = JSON.parse(readFileSync(file("started"), "utf8"));
  if (pid === null) throw cannotStart(executable);
  return { pid, exited: waitForExit(file("exited"), [pid, starterPid]) };
}

/** Only what the launch changes, so that the program keeps the terminal's own variables, such as TERM. */
function changesIn(env: Record<string, string>): Record<string, string | null> {
  const names = new Set([...Object.keys(process.env), ...Object.keys(env)]);
  const changed = [...names].filter((name) => env[name] !== process.env[name]);
  return Object.fromEntries(changed.map((name) => [name, env[name] ?? null]));
}

function withdraw(file: string): boolean {
  try {
    rmSync(file);
    return true;
  } catch {
    return false;
  }
}

async function waitForExit(file: string, pids: number[]): Promise<ExitStatus> {
  while (!existsSync(file) && pids.some(isRunning)) await sleep(POLL_INTERVAL_MS);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { code: null, signal: null };
}
