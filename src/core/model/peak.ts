import type { Frame } from "./stacks";

/** What a process had live when it had most, as the tracer recorded it. */
export interface HighWaterMark {
  time: number;
  /** When a tenth of it had been freed. Null while that has not been seen. */
  until: number | null;
  bytes: number;
  stacks: StackBytes[];
}

export interface StackBytes {
  /** Innermost first. Where `Run.files` lacks the file, `isUser` is the tracer's guess from its path. */
  frames: Frame[];
  bytes: number;
}

/** The most traced memory that a process, or the whole tree, held at one moment. */
export interface Peak {
  bytes: number;
  /** Seconds since the run started, as on the charts. */
  time: number;
  /** The tracer sees every moment; tracemalloc, an import or an old file only its snapshots. */
  method: "high-water-mark" | "highest-snapshot";
  /** The user's lines, the largest first. The rest of `bytes` is on small lines, or has no line of the user's. */
  sites: PeakSite[];
  /** The most that was resident, if known. It lies below `bytes` where pages were asked for and never touched. */
  residentBytes: number | null;
  /** False for a small peak of a run that did not die, which deserves no mark and no table. */
  isNotable: boolean;
}

export interface PeakSite extends Frame {
  bytes: number;
  /** Of the peak, from 0 to 1. */
  share: number;
  /** Most of it was taken by a library as this line imported it. */
  isImport: boolean;
  /** The library's line that allocated most beneath it. Null where that is the line itself, or an import. */
  allocatedAt: Frame | null;
}
