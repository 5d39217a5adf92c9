// The conclusions about a run. `report --json` prints a Report, so fields are added and never changed.
import type { Compilations, DeviceSummary } from "./device-sample";
import type { Fate } from "./ending";
import type { Census, Holder, LargestHolders, TypeGrowth } from "./holder";
import type { NativeFrame, NativeOrigin } from "./native";
import type { CellSummary } from "./notebook";
import type { PhaseSummary } from "./phase";
import type { ProcessSummary } from "./processes";
import type { Reason, Trend } from "./reason";
import type { Command, Exit, MemoryKind, SourceFile } from "./run";
import type { Frame, Site } from "./stacks";

export type Verdict = "leak" | "no-leak" | "inconclusive";
export type { Trend };

export interface Report extends Fate {
  verdict: Verdict;
  /** The verdict in one plain sentence; when inconclusive, with what would settle it. */
  summary: string;
  engine: string;
  engineReason: string | null;
  /** False when the recording was cut short, or is still going on. */
  complete: boolean;
  /** The first leak's phase, or else the main one. Null where nothing was counted. */
  loop: (Site & { iterations: number }) | null;
  /** In order of their start. Those of kind `calls` are the program's handlers. */
  phases: PhaseSummary[];
  /** Leaks first, the largest first. */
  findings: Finding[];
  /** All leaks together, per iteration of `loop`; null when there are none. */
  leak: PhaseGrowth | null;
  outOfMemory: OutOfMemory | null;
  processes: (ProcessSummary & Fate)[];
  /** The most that the process tree held at once. */
  peakBytes: number;
  bottleneck: "main" | "workers" | null;
  devices: DeviceSummary[];
  compilations: Compilations[];
  census: Census | null;
  /** What is big, whether or not it grows. */
  largestHolders: LargestHolders | null;
  /** Sentences that qualify the verdict or explain memory that is no leak. */
  notes: string[];
  run: RunFacts;
  /** Only for a notebook's kernel. Its `supersededLeaks` are from before an edit, and count in no verdict. */
  notebook?: { cells: CellSummary[]; supersededLeaks: Finding[]; inspectedAt: number | null };
}

export interface RunFacts {
  /** Seconds since 1970. */
  startedAt: number;
  /** Not counting debugger stops and our own pauses. */
  seconds: number;
  recordedBy: string;
  label: string | null;
  command: Command | null;
  exit: Exit | null;
  python: { version: string; executable: string; platform: string } | null;
  packages: Record<string, string>;
  settings: Record<string, string>;
  /** The user's files, with the checksums that tell whether they have changed since. */
  userFiles: SourceFile[];
}

export interface Growth {
  /** Grown in all during its phase; with none, since the program began. */
  bytes: number;
  blocks: number;
  /** The slope after warm-up. Null where nothing was counted. */
  bytesPerIteration: number | null;
  blocksPerIteration: number | null;
  /** Null where time is not known, as in most imports. */
  bytesPerSecond: number | null;
  blocksPerSecond: number | null;
}

export interface PhaseGrowth extends Growth {
  /** A better word than "iteration", if there is one: `call`, `test`, `epoch`. */
  per?: string;
}

export interface Finding extends PhaseGrowth {
  /** Stable while a run grows. */
  id: string;
  trend: Trend;
  reason: Reason;
  /** The id of the phase that it grows with. Its rates are per iteration of that phase. */
  phase: string | null;
  /** It would be a `leak` or `undecided`, but one of its lines says `# leakline: expected`, so it is `kept`. */
  expected: boolean;
  memory: MemoryKind;
  /** False for growth that only the process's resident memory shows: it has no line and no blocks. */
  traced: boolean;
  /** The process where it grows most, and all in which it does. */
  pid: number;
  pids: number[];
  /** The deepest line of the user's own code. */
  userSite: Frame | null;
  /** The user's calls that lead there, outermost first and ending in `userSite`: `app → export → audited`. */
  calls: Frame[];
  /** The user's other lines whose growth has the same holder, and is counted in this finding. */
  relatedSites: (Frame & PhaseGrowth)[];
  /** The lines that allocate, the fastest-growing first. */
  sites: AllocationSite[];
  /** The native calls that made it, the largest share first. Absent where there are none, or none was sampled. */
  nativeOrigins?: NativeOrigin[];
  heldBy: string | null;
  holder: Holder | null;
  types: TypeGrowth[];
  explanation: string;
  hint: string | null;
}

export interface AllocationSite extends Frame, PhaseGrowth {
  /** The call stack that grows most at this line, innermost first. */
  stack: Frame[];
  /** The native calls beneath it that made the most, innermost first. */
  nativeStack?: NativeFrame[];
}

export interface OutOfMemory {
  limitBytes: number;
  source: "cgroup" | "machine";
  /** From the end of the recording, at the measured rate. */
  seconds: number | null;
  iterations: number | null;
}
