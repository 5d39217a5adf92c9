import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "./process-table";
import type { ProcessTree } from "./process-tree";

const CHECK_INTERVAL_MS = 25;

/** Each signal, and how long the tree has to end before the next. */
const ESCALATION: [NodeJS.Signals, number][] = [
  ["SIGINT", 3000],
  ["SIGTERM", 2000],
  ["SIGKILL", 5000],
];

/** Ends every process of the tree, as gently as it allows. */
export async function endTree(tree: ProcessTree): Promise<void> {
  for (const [signal, patience] of ESCALATION) {
    const deadline = performance.now() + patience;
    const signalled = new Set<number>();
    do {
      const members = await tree.refresh();
      if (members.length === 0) return;
      // Looked up again each time, because a supervisor may replace the workers that die.
      for (const { pid } of members.filter((member) => !signalled.has(member.pid))) {
        signalled.add(pid);
        sendSignal(pid, signal);
        // A stopped process acts on no signal but SIGKILL.
        sendSignal(pid, "SIGCONT");
      }
      await sleep(CHECK_INTERVAL_MS);
    } while (performance.now() < deadline);
  }
}

/** Windows has no signals to send. `taskkill /T` ends a process with its descendants. */
export async function endWindowsTrees(pids: number[]): Promise<void> {
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  for (const pid of pids) {
    if (!isRunning(pid)) continue;
    await new Promise((done) => execFile(taskkill, ["/T", "/F", "/PID", String(pid)], { windowsHide: true }, done));
    // Where taskkill is missing or barred by policy, at least this process ends.
    if (isRunning(pid)) sendSignal(pid, "SIGKILL");
  }
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended, or runs as another user.
  }
}
