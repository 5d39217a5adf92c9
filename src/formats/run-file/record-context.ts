import type { Site } from "../../core/model/stacks";

/** Turns the terms of one process's records into those of the run. */
export interface RecordContext {
  /** Seconds since the run started, from seconds since 1970. */
  time(t: number): number;
  /** The id in `Run.stacks`, from the process's own. */
  stack(id: number): number;
  /** Where a recorded line is on this machine, or in which cell. A relative path starts from `folder`. */
  site(recorded: string, line: number, folder?: string): Site;
}
