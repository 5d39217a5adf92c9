// What the panel draws. It is small whatever the run's length, and enough to diff two snapshots offline.
import type { DeviceChart } from "./device-sample";
import type { NativeFrame } from "./native";
import type { PhaseSpan } from "./phase";
import type { Lane, Stage } from "./processes";
import type { Report } from "./report";
import type { Mark, MemoryKind } from "./run";
import type { Frame } from "./stacks";

export interface Analysis {
  report: Report;
  charts: Charts;
}

export interface Charts {
  timeline: Timeline;
  /** Bytes by finding id, aligned with the timeline. */
  findings: Record<string, number[]>;
  /** The lines whose memory varies most. */
  lines: LineSeries[];
  /** Growth by call stack, by finding id; outermost frames are the root's children. */
  flames: Record<string, FlameNode>;
  /** What was live at `Report.peak`, by call stack. It has no blocks. */
  peakFlame: FlameNode | null;
  lanes: Lane[];
  stages: Stage[];
  /** In order of their start. They nest, and those of threads and processes overlap. */
  spans: PhaseSpan[];
  devices: DeviceChart[];
  marks: Mark[];
}

/** Aligned arrays with a point for each of a few hundred snapshots, summed over the processes then alive. */
export interface Timeline {
  /** False for an import that has no clock: `times` then only numbers the snapshots. */
  timed: boolean;
  times: number[];
  /** Never decreasing. Null with no loop. */
  iterations: number[] | null;
  traced: Record<MemoryKind, number[]>;
  /** Null where it was not recorded. */
  resident: ResidentParts | null;
}

/** The parts add up to `total`. A part that the platform does not report is null, and lies in `rest`. */
export interface ResidentParts {
  total: number[];
  python: number[];
  native: number[] | null;
  allocatorKept: number[] | null;
  mappedFiles: number[] | null;
  own: number[];
  rest: number[];
}

export interface LineSeries {
  /** Null for memory with no Python stack. */
  site: Frame | null;
  userSite: Frame | null;
  memory: MemoryKind;
  bytes: number[];
  blocks: number[];
}

export interface FlameNode {
  /** Null at the root. */
  frame: Frame | null;
  /** Set beneath the Python lines. `frame` then has the library for its file, and no line. */
  native?: NativeFrame;
  /** Including the children's. */
  bytes: number;
  blocks: number;
  children: FlameNode[];
}
