/** One process as the operating system saw it. */
export interface ProcessUsage {
  host: string;
  pid: number;
  parentPid: number | null;
  name: string;
  points: UsagePoint[];
}

export interface UsagePoint {
  time: number;
  resident: number;
  /** The most that was resident so far, where the system says so and it is above `resident`. */
  peak: number | null;
  /** PSS and USS, on Linux. They cost more to read, so not every point has them. */
  proportional: number | null;
  unique: number | null;
  /** Seconds so far on a core, and waiting for one. */
  running: number | null;
  waiting: number | null;
}
