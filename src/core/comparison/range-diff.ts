// What changed between two snapshots, from the charts alone, so that an exported page can tell too.
import type { Charts, ResidentParts } from "../model/charts";
import { MEMORY_KINDS, type MemoryKind } from "../model/run";
import type { Frame } from "../model/stacks";

export interface RangeDiff {
  /** Null with no clock, and with no loop. */
  seconds: number | null;
  iterations: number | null;
  tracedBytes: number;
  /** Not counting our own. */
  residentBytes: number | null;
  /** The lines that changed, by the size of the change in either direction. */
  lines: LineChange[];
  /** The part of `tracedBytes` on lines too quiet for the charts to carry. */
  otherBytes: number;
}

export interface LineChange {
  site: Frame | null;
  userSite: Frame | null;
  memory: MemoryKind;
  bytes: number;
  blocks: number;
  /** Null unless an iteration ended between the two snapshots. */
  bytesPerIteration: number | null;
}

/** Resident memory without our own tables, whose growth is not the program's. */
export function programResident({ total, own }: ResidentParts): number[] {
  return total.map((bytes, index) => bytes - (own[index] ?? 0));
}

/** `first` and `second` are indexes in the timeline, in either order. */
export function diffRange({ timeline, lines }: Charts, first: number, second: number): RangeDiff {
  const from = Math.min(first, second);
  const to = Math.max(first, second);
  const change = (values: number[]) => (values[to] ?? 0) - (values[from] ?? 0);
  const iterations = timeline.iterations && change(timeline.iterations);
  const changes = lines
    .map(({ site, userSite, memory, ...series }) => {
      const bytes = change(series.bytes);
      const bytesPerIteration = iterations ? bytes / iterations : null;
      return { site, userSite, memory, bytes, blocks: change(series.blocks), bytesPerIteration };
    })
    .filter((line) => line.bytes !== 0 || line.blocks !== 0)
    .sort((a, b) => Math.abs(b.bytes) - Math.abs(a.bytes));
  const tracedBytes = MEMORY_KINDS.reduce((sum, kind) => sum + change(timeline.traced[kind]), 0);
  return {
    seconds: timeline.timed ? change(timeline.times) : null,
    iterations,
    tracedBytes,
    residentBytes: timeline.resident && change(programResident(timeline.resident)),
    lines: changes,
    otherBytes: changes.reduce((rest, line) => rest - line.bytes, tracedBytes),
  };
}
