// A recording as plain data. Times are seconds since the program started; stacks are ids in `Run.stacks`.
import type { ChangeLog } from "./change-log";
import type { DeviceSample } from "./device-sample";
import type { RecordedEnding } from "./ending";
import type { Inspection } from "./inspection";
import type { NativeSampling } from "./native";
import type { RecordedNotebook } from "./notebook";
import type { HighWaterMark } from "./peak";
import type { Phase } from "./phase";
import type { StackTable } from "./stacks";
import type { ProcessUsage } from "./usage";

/** In the order of their codes in a run file. */
export const MEMORY_KINDS = ["python", "native", "device"] as const;
export type MemoryKind = (typeof MEMORY_KINDS)[number];

export interface Run {
  /** Seconds since 1970. */
  startedAt: number;
  /** The Leakline release that made the recording. */
  recordedBy: string;
  /** Null for an import. */
  command: Command | null;
  /** The name of the variant that this run belongs to, or what it was imported from. */
  label: string | null;
  stacks: StackTable;
  files: Map<string, SourceFile>;
  /** The processes that ran the helper, the first being the program itself. */
  processes: RecordedProcess[];
  /** Every process of the program's tree as the operating system saw it, followed or not. */
  usage: ProcessUsage[];
  marks: Mark[];
  /** What the reader of a report should know: a fallback, a child that was not followed, a damaged line. */
  notes: string[];
  exit: Exit | null;
  /** How many processes of the program's cgroup the kernel killed for lack of memory meanwhile. */
  memoryKills: number;
  /** Only for a notebook's kernel. */
  notebook?: RecordedNotebook;
}

export interface Command {
  python: string;
  /** Exactly one of `script` and `module` is set. */
  script: string | null;
  module: string | null;
  args: string[];
  cwd: string;
}

export interface SourceFile {
  path: string;
  isUser: boolean;
  /** Of the user's files: CRC-32 of the bytes with every carriage return left out. */
  checksum: number | null;
  /** The lines that carry a `# leakline: expected` comment. */
  expectedLines?: number[];
}

export interface Exit {
  time: number;
  code: number | null;
  signal: string | null;
  cancelled: boolean;
  /** Why the recording failed, such as a full disk. */
  failure?: string;
}

/** A moment worth showing on the chart. Memory given back at a `release` is no cure. */
export interface Mark {
  time: number;
  kind: "snapshot" | "stop" | "release";
  label: string;
  processKey: string | null;
}

export interface RecordedProcess {
  /** Unique in a run, even across hosts and reused pids. */
  key: string;
  host: string;
  pid: number;
  parentPid: number | null;
  rank: number | null;
  /** A short name for people: the script, or the kind of worker. */
  name: string;
  /** True when it began as a copy of its parent, whose memory is not counted again. */
  forked: boolean;
  startTime: number;
  /** Null when the process did not get to say that it ended. */
  endTime: number | null;
  python: { version: string; executable: string; platform: string };
  engine: string;
  /** Why `engine` is not the tracer, where that was a fallback. */
  engineReason: string | null;
  /** Whether `malloc` and `mmap` were charged to lines. */
  tracesNative: boolean;
  memoryLimit: MemoryLimit | null;
  /** Allocator settings, such as MALLOC_ARENA_MAX. No other variable is recorded. */
  settings: Record<string, string>;
  /** Versions of the imported libraries that matter to a bug report. */
  packages: Record<string, string>;
  phases: Phase[];
  samples: Sample[];
  changes: ChangeLog;
  inspections: Inspection[];
  devices: DeviceSample[];
  highWater: HighWaterMark | null;
  /** By stack key, in order. Only stacks that grew have any. */
  nativeStacks: Map<number, NativeSampling[]>;
  ending: RecordedEnding;
}

export interface MemoryLimit {
  bytes: number;
  source: "cgroup" | "machine";
  /** What counted against the limit when the process started. */
  usedBytes: number;
}

export interface Sample {
  time: number;
  /** Seconds so far that the program stood still for us: snapshots, heap walks and debugger stops. */
  paused: number;
  /** Processor seconds so far, without the helper's own. Null in an import. */
  busy: number | null;
  /** The phase at whose boundary the sample was taken, or null for a timer. */
  at: number | null;
  /** In pairs: each phase whose count changed since the previous sample, and its iterations so far. */
  iterations: readonly number[];
  /** The phases running around that boundary, innermost first. For a timer, those running on any thread. */
  within: readonly number[];
  /** The phases that were left here. A later entry goes on counting. */
  ended: readonly number[];
  /** The phases that cost too much to count any further. */
  uncounted: readonly number[];
  resident: Resident | null;
}

/** Null where the platform gives no such figure. */
export interface Resident {
  total: number;
  anonymous: number | null;
  file: number | null;
  /** The engine's own tables. */
  own: number;
  /** What `malloc` has handed out, ours and Python's large blocks included. */
  allocatorInUse: number | null;
  /** Freed, but not returned to the operating system. */
  allocatorKept: number | null;
}

/** The index of the last sample taken by then, or -1. */
export function sampleAt(samples: readonly Pick<Sample, "time">[], time: number): number {
  return samples.findLastIndex((sample) => sample.time <= time);
}
