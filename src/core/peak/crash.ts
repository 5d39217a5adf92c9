// How a process ended, as far as the recording says.
import type { Crash, Death, Fate } from "../model/ending";
import type { RecordedProcess, Run } from "../model/run";

/** By their numbers on Linux, the only system where a child's status is recorded. */
const SIGNALS: Record<number, string> = {
  4: "SIGILL",
  6: "SIGABRT",
  7: "SIGBUS",
  8: "SIGFPE",
  9: "SIGKILL",
  11: "SIGSEGV",
};
/** Windows gives a fault as the exit status. */
const WINDOWS_FAULTS: Record<number, string> = {
  3221225477: "STATUS_ACCESS_VIOLATION",
  3221225725: "STATUS_STACK_OVERFLOW",
  3221226505: "STATUS_STACK_BUFFER_OVERRUN",
};
/** A shell gives its command's signal as a status, with this added. */
const SHELL_SIGNAL_BASE = 128;

/** An end that is neither a success nor a request to stop. */
export interface Failure {
  time: number;
  signal: string | null;
}

export const isMain = ({ processes: [main] }: Run, { pid, host }: RecordedProcess) =>
  pid === main?.pid && host === main.host;

export function failureOf(run: Run, process: RecordedProcess): Failure | null {
  const { exit } = run;
  if (exit?.cancelled && isMain(run, process)) return null;
  const parent = run.processes.findLast(({ pid, host }) => pid === process.parentPid && host === process.host);
  if (parent) {
    const child = parent.ending.failedChildren.find(
      ({ pid, time }) => pid === process.pid && time >= process.startTime,
    );
    // Executors kill the workers that they have no more use for.
    if (child) return child.killedByParent ? null : statusOf(child.time, child.code, SIGNALS[child.signal ?? 0]);
    const vanished = exit && !exit.cancelled && process.endTime === null && !process.tracesNative;
    return vanished && run.memoryKills > 0 ? { time: exit.time, signal: "SIGKILL" } : null;
  }
  // Each rank of a job has a launcher of its own, but the run keeps only the first failure.
  if (!exit || exit.cancelled || (!isMain(run, process) && (process.rank === null || process.endTime !== null)))
    return null;
  const signal = exit.signal ?? (process.endTime === null ? SIGNALS[(exit.code ?? 0) - SHELL_SIGNAL_BASE] : undefined);
  return statusOf(exit.time, exit.code, signal);
}

function statusOf(time: number, code: number | null, signal: string | undefined): Failure | null {
  if (signal && Object.values(SIGNALS).includes(signal)) return { time, signal };
  return code ? { time, signal: WINDOWS_FAULTS[code] ?? null } : null;
}

export function crashOf(run: Run, process: RecordedProcess, failure: Failure | null): Crash | null {
  const { pid, python, ending } = process;
  const where = { pid, interpreter: { executable: python.executable, version: python.version } };
  const { uncaught } = ending;
  if (uncaught && uncaught.exception !== "KeyboardInterrupt") {
    const { exception: type, stack, exhausted } = uncaught;
    const site = run.stacks.userFrame(stack) ?? null;
    return {
      ...where,
      kind: "exception",
      type,
      site,
      isOutOfMemory: exhausted !== null,
      lacksModule: type === "ModuleNotFoundError",
    };
  }
  if (!failure?.signal || failure.signal === "SIGKILL") return null;
  return { ...where, kind: "signal", type: failure.signal, site: null, lacksModule: false };
}

/** Of a program that ended by a signal before its helper could start. */
export function unrecordedEndOf({ exit, command, usage, memoryKills }: Run): Partial<Fate> {
  const type = exit && !exit.cancelled && statusOf(exit.time, exit.code, exit.signal ?? undefined)?.signal;
  if (!type) return {};
  const where = { pid: usage[0]?.pid ?? 0, site: null };
  if (type === "SIGKILL") {
    const unknown = { siteBytes: 0, peakBytes: 0, device: null, refusedBytes: null, cause: null };
    return {
      death: "killed",
      deathDetails: { ...where, ...unknown, isWorker: false, confirmedByCgroup: memoryKills > 0 },
    };
  }
  const interpreter = { executable: command?.python ?? "", version: "" };
  return { crash: { ...where, kind: "signal", type, interpreter, lacksModule: false } };
}

/** A failure that follows a refused allocation this closely is taken to be its effect. */
const REFUSAL_SECONDS = 2;

/** The refused allocation that the process did not outlive, if any. */
export function fatalRefusalOf({ ending: { refusal, uncaught }, endTime }: RecordedProcess, failure: Failure | null) {
  const end = uncaught?.time ?? (failure && (endTime ?? failure.time));
  return refusal && end !== null && (uncaught?.exhausted === "host" || end - refusal.time < REFUSAL_SECONDS)
    ? refusal
    : null;
}

/** A pool hands its worker's MemoryError to the parent, which then dies of it. This finds where memory ran out. */
export function exhaustedProcessOf(run: Run, process: RecordedProcess): RecordedProcess {
  const { uncaught, refusal } = process.ending;
  if (uncaught?.exhausted !== "host" || refusal) return process;
  const refusedAt = ({ ending }: RecordedProcess) => ending.refusal?.time ?? Number.POSITIVE_INFINITY;
  const workers = run.processes.filter((other) => other.host === process.host && refusedAt(other) < uncaught.time);
  return workers.sort((one, other) => refusedAt(other) - refusedAt(one))[0] ?? process;
}

export function deathOf(run: Run, process: RecordedProcess, failure: Failure | null): Death | null {
  const { uncaught } = process.ending;
  if (uncaught?.exhausted) return "memory-error";
  if (failure?.signal === "SIGKILL") return "killed";
  // Native code aborts when it is refused memory, and multiprocessing catches its workers' exceptions.
  const hasNoException = !uncaught && (failure?.signal || !isMain(run, process));
  return hasNoException && fatalRefusalOf(process, failure) ? "memory-error" : null;
}
