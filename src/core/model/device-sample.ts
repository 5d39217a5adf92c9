import type { PeakSite } from "./peak";
import type { Site } from "./stacks";

export type Framework = "jax" | "torch";

/** What the frameworks in one process said about their devices at one moment. */
export interface DeviceSample {
  time: number;
  devices: DeviceReading[];
  /** Since the previous sample. */
  compilations: CompilationCount[];
}

export interface DeviceReading {
  name: string;
  framework: Framework;
  live: number;
  /** The allocator's own high-water mark, which also sees between samples. */
  peak: number | null;
  /** All that the pool has taken from the device, live memory included. */
  pool: number | null;
  /** The largest groups of live buffers. Null when this sample does not list them. */
  arrays: ArrayGroup[] | null;
}

export interface ArrayGroup {
  stack: number;
  shape: number[];
  dtype: string;
  count: number;
  bytes: number;
}

export interface CompilationCount {
  stack: number;
  /** Such as `jit(step)`; empty where JAX does not say. */
  name: string;
  count: number;
  seconds: number;
}

export interface DeviceSummary {
  /** Such as `cuda:0`. */
  name: string;
  framework: Framework;
  pid: number;
  peakLiveBytes: number;
  /** The user's lines at the highest count of arrays, which may lie below the allocator's own peak. */
  peakSites: PeakSite[];
  /** Null where the device has no pool, or does not say. */
  peakPoolBytes: number | null;
  /** Live at the end, or when the device last held any; the largest first, grouped by line, shape and dtype. */
  arrays: { site: Site | null; shape: number[]; dtype: string; count: number; bytes: number; heldBy: string | null }[];
}

export interface DeviceChart {
  name: string;
  pid: number;
  times: number[];
  live: number[];
  /** All that the pool has taken from the device, live memory included. */
  pool: (number | null)[];
}

export interface Compilations {
  /** The deepest line of the user's own code. */
  site: Site;
  pid: number;
  count: number;
  seconds: number;
  perIteration: number | null;
  /** Set for a line that compiles again on every iteration: what happens, and its cure. */
  warning: { explanation: string; hint: string } | null;
}
