import type { Peak, StackBytes } from "./peak";
import type { Frame } from "./stacks";

/** What was recorded of how a process, and its children, came to an end. */
export interface RecordedEnding {
  uncaught: UncaughtException | null;
  /** The latest allocation that the system refused. The program may have carried on. */
  refusal: (StackBytes & { time: number }) | null;
  /** Its children that failed, as `waitpid` told it. */
  failedChildren: FailedChild[];
}

export const noEnding = (): RecordedEnding => ({ uncaught: null, refusal: null, failedChildren: [] });

export interface UncaughtException {
  time: number;
  /** The name of its type. Its message is never recorded. */
  exception: string;
  stack: number;
  /** Whose memory had run out, if that is what it says. */
  exhausted: "host" | "device" | null;
}

export interface FailedChild {
  time: number;
  pid: number;
  code: number | null;
  signal: number | null;
  /** The parent itself had sent it SIGKILL. */
  killedByParent: boolean;
}

/** How high a process, or the whole tree, went and how it ended. */
export interface Fate {
  peak: Peak | null;
  death: Death | null;
  /** Set whenever `death` is. */
  deathDetails: DeathDetails | null;
  /** An end by an exception or a fault, a MemoryError included. Ctrl+C and `sys.exit` are none. */
  crash: Crash | null;
}

export type Death = "memory-error" | "killed";

export interface DeathDetails {
  pid: number;
  isWorker: boolean;
  /** The user's line that failed or, where none is known, that held most of the peak. */
  site: Frame | null;
  /** What that line held of `peakBytes`. */
  siteBytes: number;
  /** Of the process that died, or of the device. */
  peakBytes: number;
  /** Such as `cuda:0`, or `device` where its name is not known. Null for main memory. */
  device: string | null;
  /** The size of the allocation that failed, where the tracer saw it. */
  refusedBytes: number | null;
  /** `growth` is steady but was not judged a leak. Null where memory neither grew nor jumped. */
  cause: "leak" | "growth" | "spike" | null;
  /** The cgroup's count of kills for lack of memory rose during the run. */
  confirmedByCgroup: boolean;
}

export interface Crash {
  pid: number;
  kind: "exception" | "signal";
  /** Such as `NameError` or `SIGSEGV`. */
  type: string;
  /** The deepest line of the user's own code. */
  site: Frame | null;
  interpreter: { executable: string; version: string };
  /** The exception says that memory ran out. */
  isOutOfMemory?: boolean;
  /** A module was not found, so another interpreter may be the cure. */
  lacksModule: boolean;
}
