// What another tool recorded, in the one shape that becomes a run file.
import type { MemoryKind } from "../../core/model/run";

export interface Evidence {
  /** Follows "imported" in the run's engine: `tracemalloc text`. */
  source: string;
  processes: EvidenceProcess[];
  /** What the reader must know about this evidence to trust the verdict. */
  notes: string[];
}

export interface EvidenceProcess {
  name: string;
  pid?: number;
  tracesNative?: boolean;
  /** In order. Either all have an iteration or none has, and so with times. */
  moments: Moment[];
  lines: EvidenceLine[];
  census?: TypeCensus;
}

export interface Moment {
  iteration: number | null;
  /** Seconds since 1970. */
  time: number | null;
  resident?: number;
}

/** The live memory of one call stack, at each of its process's moments. */
export interface EvidenceLine {
  /** Innermost first. */
  frames: PrintedFrame[];
  memory: MemoryKind;
  bytes: number[];
  blocks: number[];
}

export interface PrintedFrame {
  /** As the other tool gave it. A name in angle brackets is no file. */
  file: string;
  /** Zero where only the file is known. */
  line: number;
  function?: string;
}

export interface TypeCensus {
  objects: number;
  rows: TypeRow[];
}

export interface TypeRow {
  type: string;
  count: number;
  bytes: number;
}

export const UNKNOWN_MOMENT: Moment = { iteration: null, time: null };
