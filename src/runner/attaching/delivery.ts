// Brings an invitation to a running process, by the safest way that its Python offers.
import { chownSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { makeTemporaryFolder, removeTemporaryFolder } from "../processes/spool";
import { runProbe } from "../python/probe";
import type { Python } from "../python/program";
import { type Invitation, pythonString } from "./invitation";
import { type DebuggerOutcome, sendByDebugger, type Way } from "./native-debuggers";
import { readProc } from "./running-processes";

/** How long a process that has the code may take to begin it. */
export const WAKE_SECONDS = 10;
/** With the second, the debugger itself does the waiting. */
const DEBUGGER_SECONDS: Record<Way, number> = { pending: 30, "any-thread": WAKE_SECONDS + 5 };
/** The part of that which `deliver` waits itself. */
export const PROMPT_SECONDS = 2;
const WATCH = { rounds: 15, ms: 100 };

const RemoteOutcome = v.object({ outcome: v.picklist(["sent", "denied", "disabled", "failed"]), detail: v.string() });

export type Delivery = DebuggerOutcome | { outcome: "disabled"; detail: string };

/**
 * Python hands such code to the main thread alone, which in many a server only waits for the others. A debugger can
 * enter on one of those. `folder` must be the user's alone.
 */
export async function deliver(pid: number, python: Python, invitation: Invitation, folder: string): Promise<Delivery> {
  const code = invitation.codeForInterruption;
  const hasRemoteExec = Number(python.interpreter.version.split(".")[1]) >= 14;
  if (!hasRemoteExec && process.platform === "win32") return { outcome: "missing", detail: "" };
  const byDebugger = (way: Way) => sendByDebugger(pid, code, way, folder, DEBUGGER_SECONDS[way]);
  const isMain = (thread: string) => thread === String(pid);
  if (!hasRemoteExec) {
    // A call that is never run stays in Python's queue, which is short.
    const busy = await busyThreads(pid, isMain);
    if (busy.length > 0 && !busy.some(isMain)) return byDebugger("any-thread");
  }

  let first = await (hasRemoteExec ? sendByRemoteExec(pid, python, code) : byDebugger("pending"));
  // The sender ran as the process's owner, who may lack a right that root has.
  if (hasRemoteExec && first.outcome === "denied" && python.target.owner) first = await byDebugger("pending");
  if (first.outcome !== "sent" && first.outcome !== "late") return first;
  if (await invitation.isClaimed(pid, PROMPT_SECONDS)) return first;
  if ((await busyThreads(pid, (thread) => !isMain(thread))).every(isMain)) return first;
  const second = await byDebugger("any-thread");
  return second.outcome === "sent" || second.outcome === "late" ? second : first;
}

/** Those that run, watched until one is `isAwaited`. None where the process has one thread, or the system does not say. */
async function busyThreads(pid: number, isAwaited: (thread: string) => boolean): Promise<string[]> {
  const before = threadTimes(pid);
  const busy = new Set<string>();
  for (let round = 0; before.size > 1 && round < WATCH.rounds && ![...busy].some(isAwaited); round++) {
    await sleep(WATCH.ms);
    for (const [thread, time] of threadTimes(pid)) if (before.get(thread) !== time) busy.add(thread);
  }
  return [...busy];
}

/** By thread, a text that changes whenever it runs. Empty where there is no /proc. */
function threadTimes(pid: number): Map<string, string> {
  try {
    const threads = readdirSync(`/proc/${pid}/task`);
    return new Map(threads.map((thread) => [thread, readProc(pid, `task/${thread}/schedstat`)]));
  } catch {
    return new Map();
  }
}

/** The file removes itself, however late it is run. Were it gone by then, the program would print an error. */
async function sendByRemoteExec(pid: number, { target }: Python, code: string): Promise<Delivery> {
  const folder = makeTemporaryFolder();
  const file = join(folder, "attach.py");
  const removal = `__import__("os").unlink(${pythonString(file)}); __import__("os").rmdir(${pythonString(folder)})`;
  writeFileSync(file, `${code}try:\n    ${removal}\nexcept OSError:\n    pass\n`);
  for (const path of [file, folder]) if (target.owner) chownSync(path, target.owner.uid, target.owner.gid);
  const probed = await runProbe(target, "remote_exec", [String(pid), file]);
  const { outcome, detail } =
    "answer" in probed ? v.parse(RemoteOutcome, probed.answer) : { outcome: "failed" as const, detail: probed.failure };
  if (outcome === "sent") return { outcome, page: null };
  removeTemporaryFolder(folder);
  return { outcome, detail };
}

export const BLOCKED = `it ran no Python code for ${WAKE_SECONDS} s, as when it waits for work or is deep in native code; attach while it is busy`;

/** As a clause about the process, with its cure. */
export function describeFailure({ outcome, detail }: Exclude<Delivery, { outcome: "sent" }>): string {
  switch (outcome) {
    case "missing":
      return detail
        ? `before Python 3.14 that takes ${detail}, which was not found on PATH; install it`
        : "on Windows that takes Python 3.14 or later; start the program with `leakline run` instead";
    case "disabled":
      return "its Python has remote debugging switched off; start it without PYTHON_DISABLE_REMOTE_DEBUG and -X disable-remote-debug";
    case "denied":
      return describeDenial(process.platform, yamaScope(), process.geteuid?.() === 0);
    case "late":
      return BLOCKED;
    case "failed":
      return `it could not be reached (${detail.replace(/\.$/, "")}); start the program with \`leakline run\` instead`;
  }
}

export function describeDenial(platform: NodeJS.Platform, yamaScope: number, isRoot: boolean): string {
  if (platform === "win32") return "Windows refused access to it; run Leakline as an administrator";
  if (platform === "darwin") {
    return isRoot
      ? "macOS protects this Python from debuggers; run the program on one from Homebrew, conda or uv"
      : "macOS lets only root reach into another process; run Leakline with sudo";
  }
  if (yamaScope === 3) {
    return "kernel.yama.ptrace_scope is 3, which forbids it until the next boot; start the program with `leakline run` instead";
  }
  if (yamaScope > 0 && !isRoot) {
    return `kernel.yama.ptrace_scope is ${yamaScope}, which leaves that to root; run Leakline with sudo, or allow it with \`sudo sysctl kernel.yama.ptrace_scope=0\``;
  }
  return "the system refused ptrace, as a container does that lacks the capability; start the container with --cap-add=SYS_PTRACE";
}

function yamaScope(): number {
  try {
    return Number(readFileSync("/proc/sys/kernel/yama/ptrace_scope", "utf8"));
  } catch {
    return 0;
  }
}
