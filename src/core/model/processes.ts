export interface ProcessSummary {
  pid: number;
  parentPid: number | null;
  host: string;
  rank: number | null;
  name: string;
  /** False for a child that ran no helper: only its memory is known. */
  followed: boolean;
  peakBytes: number;
  startTime: number;
  endTime: number;
}

export interface Lane {
  process: ProcessSummary;
  /** The arrays below are aligned with `times`. */
  times: number[];
  /** PSS where it is known, so that shared pages count once; else resident memory. */
  bytes: number[];
  /** Shares, 0 to 1, of the interval that ends at each time. The remainder was spent blocked. */
  running: (number | null)[];
  waiting: (number | null)[];
}

/** The time before a program's workers, with them, or after them. */
export interface Stage {
  name: string;
  startTime: number;
  endTime: number;
}
