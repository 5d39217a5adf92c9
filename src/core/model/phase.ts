import type { Site } from "./stacks";

/** `calls` are those that a library makes into a function of the user's: a handler, callback, task or objective. */
export const PHASE_KINDS = ["loop", "comprehension", "calls", "tests", "cell"] as const;
export type PhaseKind = (typeof PHASE_KINDS)[number];

/** Two steps are a coincidence, and three a pattern. A phase with fewer gets no verdict, and so no heap walk. */
export const FEWEST_STEPS = 3;

/** Something that repeats in one process. `line` to `endLine` is the loop's statement, or the function's `def`. */
export interface Phase extends Site {
  id: number;
  kind: PhaseKind;
  endLine: number;
  function: string;
  /** The name that a `for` loop gives each item, such as `epoch`. */
  variable: string | null;
  /** Named with `--step`. */
  chosen: boolean;
}

export function isInPhase({ file, line }: Site, phase: Phase | null | undefined): boolean {
  return file === phase?.file && phase.line <= line && line <= phase.endLine;
}

/** A phase as a report gives it: all processes together, and each long entry to one loop apart. */
export interface PhaseSummary {
  /** Stable while a run grows. */
  id: string;
  /** `time` stands in where nothing was counted. */
  kind: PhaseKind | "time";
  /** For people: `loop at train.py:12`, `loop at train.py:12, entry 2`, `calls of app`, `tests`. */
  name: string;
  site: Site | null;
  /** The function that is called, or that holds the loop. */
  function: string | null;
  iterations: number | null;
  /** What its `leak`, `kept` and `undecided` findings gained in all, and for each iteration. */
  bytes: number;
  bytesPerIteration: number | null;
}

/** When a phase ran, on the clock of `Timeline.times`. */
export interface PhaseSpan {
  /** The id of a `PhaseSummary`. */
  phase: string;
  startTime: number;
  endTime: number;
}
