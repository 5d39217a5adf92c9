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
