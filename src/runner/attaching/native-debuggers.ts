// Has gdb or lldb hand code to a running Python, which runs it only where running Python code is safe.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../processes/process-table";
import { environmentWith } from "../python/environment";
import { findExecutable } from "../python/interpreter";

const DENIED = /Operation not permitted|Permission denied|Not allowed to attach|unable to attach|attach failed/i;
/**
 * A debugger that is ended leaves its breakpoints and half-made calls in the program, which dies of them. So it is never
 * ended. It stops waiting when the program gets this signal, which a program ignores by default.
 */
const TIME_IS_UP = "SIGURG";
const LEAVING_SECONDS = 5;
const ANONYMOUS = process.platform === "darwin" ? 0x1002 : 0x22;

/**
 * `pending`: the main thread runs the code at its next safe point. `any-thread`: the debugger waits for a thread that is
 * about to run Python code or give up the GIL, for a program whose main thread only waits.
 */
export type Way = "pending" | "any-thread";

export type DebuggerOutcome =
  | { outcome: "sent"; page: { address: string; size: number } | null }
  | { outcome: "missing" | "denied" | "late" | "failed"; detail: string };

interface Job {
  pid: number;
  way: Way;
  size: number;
}

// Nothing is called that takes a lock of the C library's, which the interrupted thread may hold. So the code goes in a
// page of its own, since a debugger makes its strings with malloc.
const mapPage = (size: number) =>
  `((long (*)(long, long, int, int, int, long)) mmap)(0, ${size}, 3, ${ANONYMOUS}, -1, 0)`;
const addPendingCall = "((int (*)(long, long)) Py_AddPendingCall)((long) (int (*)(long)) PyRun_SimpleString, $page)";

function gdbScript({ pid, way, size }: Job): string[] {
  const writeCode = [`set $page = ${mapPage(size)}`, "restore code.py binary $page"];
  const pending = [
    // The other threads stand still, so that none begins, ends or forks in the middle of a call.
    "set scheduler-locking on",
    ...writeCode,
    `printf "leakline %d %lu\\n", ${addPendingCall}, $page`,
  ];
  const anyThread = [
    "break *PyEval_SaveThread",
    "break *_PyEval_EvalFrameDefault",
    "set $is_safe = 0",
    "while !$is_safe",
    "  enable",
    "  set scheduler-locking off",
    "  continue",
    "  set scheduler-locking on",
    "  disable",
    "  if $pc != (long) &PyEval_SaveThread && $pc != (long) &_PyEval_EvalFrameDefault",
    "    detach",
    "    quit",
    "  end",
    "  set $is_safe = !((long (*)(void)) PyErr_Occurred)()",
    "end",
    ...writeCode,
    "set scheduler-locking off",
    "set $result = ((int (*)(long)) PyRun_SimpleString)($page)",
    "set scheduler-locking on",
    `call ((int (*)(long, long)) munmap)($page, ${size})`,
    'printf "leakline %d 0\\n", $result',
  ];
  return [
    // Reading every library's symbols would keep the program standing for seconds.
    "set auto-solib-add off",
    "set unwindonsignal on",
    "handle all nostop noprint pass",
    "handle SIGINT nostop noprint pass",
    `handle ${TIME_IS_UP} stop nopass`,
    `attach ${pid}`,
    "set language c",
    "sharedlibrary /libpython\\|/libc[.-]\\|/ld-musl",
    ...(way === "pending" ? pending : anyThread),
    "detach",
  ];
}

function lldbScript({ pid, size }: Job): string[] {
  const run = "expression --language c++ --all-threads false --";
  return [
    `process attach --pid ${pid}`,
    `${run} long $page = ${mapPage(size)}`,
    "memory write --infile code.py $page",
    `${run} int $result = ${addPendingCall}`,
    "expression --format decimal -- $result",
    "expression --format unsigned -- $page",
    "process detach",
  ];
}

const DEBUGGERS = {
  gdb: {
    script: gdbScript,
    args: ["-nx", "-batch", "--readnever", "-iex", "set auto-load off", "-x", "commands"],
    result: /^leakline (-?\d+) (\d+)$/m,
  },
  lldb: {
    script: lldbScript,
    args: ["--no-lldbinit", "--batch", "--source", "commands"],
    result: /^\(int\) \S+ = (-?\d+)$[\s\S]*^\(long\) \S+ = (\d+)$/m,
  },
};

/** `folder` must be the user's alone. A debugger that has not finished in time detaches. */
export async function sendByDebugger(
  pid: number,
  code: string,
  way: Way,
  folder: string,
  seconds: number,
): Promise<DebuggerOutcome> {
  // With no server to ask for symbols.
  const env = environmentWith({ DEBUGINFOD_URLS: null, LC_ALL: "C" });
  const names = process.platform === "darwin" ? (["lldb"] as const) : (["gdb", "lldb"] as const);
  const name = names.find((each) => findExecutable(each, folder, env));
  if (!name) return { outcome: "missing", detail: names.join(" or ") };
  const { script, args, result } = DEBUGGERS[name];
  const cwd = mkdtempSync(join(folder, "debugger-"));
  const size = code.length + 1;
  writeFileSync(join(cwd, "code.py"), code);
  writeFileSync(join(cwd, "commands"), `${script({ pid, way, size }).join("\n")}\n`);
  // In a session of its own, and with no pipe to break, so that it finishes even if we do not.
  const log = openSync(join(cwd, "output"), "w");
  const child = spawn(name, args, { cwd, env, detached: true, stdio: ["ignore", log, log] });
  closeSync(log);
  const exited = once(child, "exit").then(() => true);
  const exitsWithin = (limit: number) => Promise.race([exited, sleep(limit * 1000, false, { ref: false })]);
  const isInTime = await exitsWithin(seconds);
  if (!isInTime) {
    if (isRunning(pid)) process.kill(pid, TIME_IS_UP);
    await exitsWithin(LEAVING_SECONDS);
    child.unref();
  }
  const output = readFileSync(join(cwd, "output"), "utf8");
  const [, status, address = "0"] = result.exec(output) ?? [];
  if (status === "0") return { outcome: "sent", page: address === "0" ? null : { address, size } };
  // Python's queue of pending calls is full only if the main thread never looks at it.
  const outcome = !isInTime || status ? "late" : DENIED.test(output) ? "denied" : "failed";
  return { outcome, detail: `${name}: ${complaintIn(output)}` };
}

function complaintIn(output: string): string | undefined {
  const lines = output.split("\n").filter((line) => /^[^\s[]/.test(line));
  return lines.findLast((line) => line.startsWith("error:")) ?? lines.at(-1);
}
