import type { Cut, Occasion } from "./inspection";
import type { Site } from "./stacks";

/** What keeps a finding's memory alive. */
export interface Holder {
  kind: "path" | "native" | "garbage";
  /** From the root to the leaked object; empty unless `kind` is "path". */
  path: PathStep[];
  /** Where the growing container is defined or first assigned. */
  definition: Site | null;
  /** The growing container's length at the last inspection, and how fast that grows. */
  entries: number | null;
  entriesPerIteration: number | null;
  /** The limit of a bounded container, and the memory that it would hold when full. */
  ceiling: { entries: number; bytes: number | null } | null;
}

export interface PathStep {
  /** Python for this link: `logging`, `.manager`, `[…]`. The steps joined read as `heldBy`. */
  text: string;
  /** The type of the object that the link leads to. */
  type: string;
  grows: boolean;
  /** Above 1 for a collapsed chain. */
  repeats: number;
}

export interface TypeGrowth {
  type: string;
  count: number;
  bytes: number;
  countPerIteration: number | null;
}

/** What held the most memory at one moment of one process, whether or not it grew. */
export interface LargestHolders {
  pid: number;
  /** Seconds since the run started. */
  time: number;
  occasion: Occasion;
  /** The walk was cut short, so sizes are estimated from the part that it saw, and a holder may be missing. */
  isPartial: boolean;
  /** There, the occasion `demand` is each pause between cells. */
  isOfNotebook?: boolean;
  /** The largest first. */
  rows: LargeHolder[];
}

export interface LargeHolder {
  /** As `orders` or `main() local model.layers`. */
  path: string;
  type: string;
  /** With all that it keeps alive. Memory that several share is counted once, under the one nearest a root. */
  bytes: number;
  entries: number | null;
  /** Where the user's code defines it. */
  definition: Site | null;
}

/** The whole heap by type, at the last inspection of the process. */
export interface Census {
  method: "gc" | "guppy";
  pid: number;
  objects: number;
  cutShort: Cut | null;
  rows: { type: string; count: number; bytes: number }[];
}
