import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../core/model/run";
import { UserError } from "../core/user-error";
import type { Launch } from "./launch";
import type { RequestLimits } from "./processes/control-channel";
import { endTree, endWindowsTrees } from "./processes/end-tree";
import { recordingPids } from "./processes/helper-roster";
import { isRunning, openProcessTable } from "./processes/process-table";
import { ProcessTree } from "./processes/process-tree";
import { UsageWatcher } from "./processes/usage-watcher";
import { appendRecords, now } from "./store/run-file-writer";

const INSPECT_LIMITS = { pickUpMs: 30_000, answerMs: 120_000 };
const FINISH_LIMITS = { pickUpMs: 3000, answerMs: 30_000 };
const LIVENESS_INTERVAL_MS = 50;

export interface Recording {
  pid: number;
  /** Null for a process that someone else started. */
  child: ChildProcess | null;
  /** Settles once the `exit` record is written. Piped output may still be arriving. */
  ended: Promise<Exit>;
  /** Has every followed process take a snapshot and look for holders. Throws UserError if none did. */
  inspect(): Promise<void>;
  /** Keeps the results, and leaves no process of the tree. */
  cancel(): Promise<void>;
}

export type ExitStatus = Pick<Exit, "code" | "signal">;

/** The program also gets this process's `descriptors`, under the same numbers. */
export function startRecording(launch: Launch, stdio: "inherit" | "pipe", descriptors: number[] = []): Recording {
  const { executable, args, cwd, env } = launch;
  const streams = Array.from({ length: Math.max(2, ...descriptors) + 1 }, (_, number) =>
    number <= 2 ? stdio : descriptors.includes(number) ? number : "ignore",
  );
  const child = spawn(executable, args, { cwd, env, stdio: streams, windowsHide: stdio === "pipe" });
  // Node reports a failure to start later, as an event, but it shows at once in the missing pid.
  child.on("error", () => {});
  child.stdin?.on("error", () => {});
  if (child.pid === undefined) {
    launch.control.close();
    throw new UserError(`${executable} could not be started; check that it runs in a terminal.`);
  }
  const exited = new Promise<ExitStatus>((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
  return { ...superviseProcess(launch, child.pid, exited), child };
}

/** For a process that someone else started, as a terminal does. Without `exited`, its status is unknown. */
export function superviseProcess(launch: Launch, pid: number, exited = whenGone(pid)): Recording {
  const { runFile, control } = launch;
  const table = openProcessTable();
  const tree = table && new ProcessTree(table, pid, control.folder);
  const watcher = tree && new UsageWatcher(table, tree, (records) => appendRecords(runFile, records));
  let cancelling: Promise<void> | undefined;
  let over = false;

  /** Returns how many answered. */
  async function askHelpers(command: string, limits: RequestLimits): Promise<number> {
    const pids = [...(await recordingPids(runFile))].filter(isRunning);
    const replies = await Promise.allSettled(pids.map((helper) => control.request(helper, { command }, limits)));
    return replies.filter((reply) => reply.status === "fulfilled").length;
  }

  async function finishAndEnd(): Promise<void> {
    // Noted first, so that children are known even if their parent ends while the helpers finish.
    await tree?.refresh();
    await askHelpers("finish", FINISH_LIMITS);
    await (tree ? endTree(tree) : endWindowsTrees([pid]));
  }

  const ended = exited.then(async (status): Promise<Exit> => {
    const t = now();
    over = true;
    await cancelling;
    const ending = { ...status, cancelled: cancelling !== undefined };
    appendRecords(runFile, [...(watcher?.stop() ?? []), { type: "exit", t, ...ending }]);
    control.close();
    return { time: t - launch.startedAt, ...ending };
  });

  return {
    pid,
    child: null,
    ended,
    async inspect() {
      if ((await askHelpers("inspect", INSPECT_LIMITS)) > 0) return;
      throw new UserError(
        over
          ? "The program has ended, so there is nothing to inspect; run it again."
          : "The program did not answer, as when it is starting or deep in native code; try again in a moment.",
      );
    },
    async cancel() {
      if (!over) cancelling ??= finishAndEnd();
      await ended;
    },
  };
}

async function whenGone(pid: number): Promise<ExitStatus> {
  while (isRunning(pid)) await sleep(LIVENESS_INTERVAL_MS);
  return { code: null, signal: null };
}
