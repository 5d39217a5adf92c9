// What differs between two runs, as data. `compare --json` prints it, so fields are added and never changed.
import type { Finding } from "../model/report";

export interface Comparison {
  /** Of a notebook with itself, as it was before an edit in the same recording. */
  isAcrossEdits?: boolean;
  summary: string;
  changes: FindingChange[];
  /** Set where the two runs' `loop` are different phases, whose iterations do not belong on one axis. */
  loopsDiffer?: boolean;
  /** Of traced memory. Null where the two peaks cannot be compared. */
  peak: PeakChange | null;
}

/** "absent" is no fix: the leak does not show in a run that was set up otherwise. With "unknown" the runs cannot tell. */
export type Change = "fixed" | "absent" | "smaller" | "unchanged" | "larger" | "new" | "unknown";

/** One leak before and after. */
export interface FindingChange {
  change: Change;
  /** Why the change is "unknown" or "absent". */
  doubt: Doubt | null;
  before: Finding | null;
  after: Finding | null;
  /** For people: `fixed: was +56 B / iteration`. */
  text: string;
}

/** Why a run that does not show a leak may have it all the same, or why two rates cannot be compared. */
export type Doubt =
  { code: "fell-short"; reached: number; wanted: number; unit: "iterations" | "seconds" } | { code: PlainDoubt };

export type PlainDoubt =
  | "other-program"
  | "other-arguments"
  | "other-configuration"
  | "crashed"
  | "died"
  | "failed"
  | "phase-not-reached"
  | "inconclusive"
  | "largest-lines-only"
  | "no-small-objects"
  | "no-devices"
  | "no-native-memory"
  | "untraced-growth"
  | "still-growing"
  | "expected"
  | "other-measure";

export interface PeakChange {
  change: "smaller" | "unchanged" | "larger";
  beforeBytes: number;
  afterBytes: number;
  /** For people: `The peak fell from 1.0 GiB to 120 MiB.` */
  text: string;
}
