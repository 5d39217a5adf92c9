// Who is still writing a run, as its records tell.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { hostname } from "node:os";
import { UserError } from "../../core/user-error";
import { isRunning } from "../processes/process-table";

/** The other kinds of record are many and long, and need no parsing. */
const ROSTER_LINE = /^\{"type": ?"(header|process|end|exit)".*$/gm;
/** Longer than the longest gap between two records. After it, a live pid is taken to be another process's. */
const SILENCE_MS = 15 * 60 * 1000;

interface Roster {
  launcher?: { host?: unknown; pid?: unknown };
  hasExited: boolean;
  /** The pids of the helpers that have not finished, by their key. */
  helpers: Map<unknown, number>;
}

export async function recordingPids(journal: string): Promise<number[]> {
  return [...new Set((await readRoster(journal)).helpers.values())].filter(isRunning);
}

/** Whether a process's helper got to say that it ended, as it does when Python exits in good order. */
export async function hasFinished(journal: string, pid: number): Promise<boolean> {
  return ![...(await readRoster(journal)).helpers.values()].includes(pid);
}

/** By a launcher on this host, or by a program that has outlived it. */
export async function isBeingRecorded(runFile: string): Promise<boolean> {
  const stats = await stat(runFile).catch(() => null);
  if (!stats?.isFile() || Date.now() - stats.mtimeMs > SILENCE_MS) return false;
  const { launcher, hasExited, helpers } = await readRoster(runFile);
  if (hasExited || launcher?.host !== hostname() || typeof launcher.pid !== "number") return false;
  // In a container that has been started anew, an earlier launcher may have had our pid.
  const isEarlierLife = launcher.pid === process.pid && stats.mtimeMs < performance.timeOrigin;
  return !isEarlierLife && [launcher.pid, ...helpers.values()].some(isRunning);
}

export async function refuseIfBeingRecorded(runFile: string): Promise<void> {
  if (!(await isBeingRecorded(runFile))) return;
  throw new UserError(`${runFile} is in use by a run that is still going; wait for it, or choose another name.`);
}

async function readRoster(path: string): Promise<Roster> {
  const roster: Roster = { hasExited: false, helpers: new Map() };
  let unfinished = "";
  try {
    for await (const piece of createReadStream(path, { encoding: "utf8", highWaterMark: 1024 ** 2 })) {
      const text = unfinished + piece;
      const end = text.lastIndexOf("\n") + 1;
      unfinished = text.slice(end);
      for (const [line] of text.slice(0, end).matchAll(ROSTER_LINE)) {
        const { type, p, pid, launcher } = parse(line);
        if (type === "header") roster.launcher = launcher;
        else if (type === "exit") roster.hasExited = true;
        else if (type === "end") roster.helpers.delete(p);
        else if (typeof pid === "number") roster.helpers.set(p, pid);
      }
    }
  } catch {
    // A file that is gone has no writers.
  }
  return roster;
}

function parse(line: string): Record<string, unknown> & Pick<Roster, "launcher"> {
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}
