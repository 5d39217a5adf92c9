import type { Phase } from "../model/phase";
import type { MemoryKind, RecordedProcess, Run } from "../model/run";

/** The memory of one finding in one process. */
export interface Suspect {
  run: Run;
  process: RecordedProcess;
  memory: MemoryKind;
  /** Growth by stack, over the span that the trend was fitted on. */
  stacks: ReadonlyMap<number, { bytes: number; blocks: number }>;
  /** All that the finding holds at the end. */
  bytes: number;
  blocksPerIteration: number | null;
  /** The phase in which it grew, and the time of that phase's last sample. */
  phase?: Phase | null;
  until?: number;
  /** The phases that went round meanwhile. */
  beside?: Phase[];
  /** Whether most of it had been freed by a time. */
  isGoneAt?(time: number): boolean;
  /** Iterations completed at a time of the run, or null with no loop. */
  iterationsAt(time: number): number | null;
}
