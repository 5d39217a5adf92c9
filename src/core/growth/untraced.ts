// Growth that the engine did not see, and resident growth that is no leak.
import type { RecordedProcess, Resident } from "../model/run";
import { formatBytes } from "../wording/units";
import { accumulate, memoryKindOf, type Totals } from "./accumulate";
import { growthOf } from "./growth";
import type { Observation } from "./observation";
import type { ProcessTrend } from "./process-trends";
import { fitSeries } from "./shape";

const MIB = 1024 * 1024;
/** Allocators round each block up, and tracemalloc's snapshots take room for each. */
const OVERHEAD_PER_BLOCK = 250;
const UNTRACED_CAUSE = {
  id: "untraced",
  memory: "native",
  userSite: null,
  isImport: false,
  isTestRunners: false,
  hasNoStack: true,
} as const;

/** A trend for resident memory that rises steadily beyond what the traced memory accounts for. */
export function untracedTrend(observation: Observation): ProcessTrend | null {
  const { process, points, baseline, releases } = observation;
  if (!observation.isLongEnough) return null;
  const indices = [...process.samples.keys()].slice(0, (points.at(-1) ?? -1) + 1);
  const traced = tracedInMainMemory(process, indices);
  const knowsAllocator = process.samples.some((sample) => sample.resident?.allocatorKept != null);

  let [floor, released, previous] = [0, 0, 0];
  const untraced = indices.map((index) => {
    const resident = process.samples[index]?.resident;
    if (!resident || (knowsAllocator && resident.allocatorKept === null)) return null;
    const bytes = untracedBytes(resident, traced.bytes[index] ?? 0);
    // A buffer such as np.empty's is traced at once and becomes resident later, which only undoes a dip.
    if (index <= baseline) floor = Math.max(floor, bytes);
    if (releases.has(index)) released += previous - bytes;
    previous = bytes;
    return Math.max(floor, bytes + released);
  });

  const known = [...points.keys()].filter((at) => untraced[points[at] as number] !== null);
  if (known.length < 5) return null;
  const pick = (values: (number | null)[]) => known.map((at) => values[points[at] as number] as number);
  const [xs, bytes] = [known.map((at) => observation.xs[at] as number), pick(untraced)];
  const fit = fitSeries({ xs, bytes, blocks: xs.map(() => 0) });
  const riseOf = (values: number[]) => Math.max(0, (values.at(-1) ?? 0) - (values[fit.from] ?? 0));
  const explained = riseOf(pick(traced.bytes)) / 2 + OVERHEAD_PER_BLOCK * riseOf(pick(traced.blocks));
  if (fit.shape !== "growing" || riseOf(bytes) < (process.tracesNative ? 8 : 2) * MIB + explained) return null;

  const inAll = { bytes: (bytes.at(-1) ?? 0) - (bytes[0] ?? 0), blocks: 0 };
  const growth = growthOf(inAll, { ...fit, from: known[fit.from] ?? 0 }, observation);
  return {
    cause: UNTRACED_CAUSE,
    observation,
    shape: "growing",
    growth: { ...growth, blocksPerIteration: null, blocksPerSecond: null },
    peakBytes: inAll.bytes,
    liveBytes: inAll.bytes,
    sites: [],
    stacks: new Map(),
    recentStacks: new Map(),
  };
}

export const isUntraced = (trend: ProcessTrend) => trend.cause === UNTRACED_CAUSE;

function untracedBytes(resident: Resident, traced: number): number {
  const inUse = (resident.anonymous ?? resident.total) - (resident.allocatorKept ?? 0);
  // What malloc has handed out may not be resident yet, and touching it later is no new allocation.
  return Math.max(inUse, resident.allocatorInUse ?? 0) - resident.own - traced;
}

/** Otherwise its device memory, if any, is ordinary resident memory. */
export function usesAccelerator(process: RecordedProcess): boolean {
  return process.devices.some(({ devices }) => devices.some(({ name }) => !name.startsWith("cpu")));
}

function tracedInMainMemory(process: RecordedProcess, indices: number[]): Totals {
  const isElsewhere = usesAccelerator(process);
  const rowOf = (key: number) => (isElsewhere && memoryKindOf(key) === "device" ? null : "main");
  return (
    accumulate(process.changes, indices, rowOf).get("main") ?? {
      bytes: indices.map(() => 0),
      blocks: indices.map(() => 0),
    }
  );
}

/** Why resident memory rose, where the reason is harmless. */
export function harmlessGrowthNotes({ process, points }: Observation, isKeptByLeak: boolean): string[] {
  const residents = points.flatMap((index) => process.samples[index]?.resident ?? []);
  const rise = (key: keyof Resident) => {
    const values = residents.flatMap((resident) => resident[key] ?? []);
    return (values.at(-1) ?? 0) - (values[0] ?? 0);
  };
  // What a heap walk of ours has freed is kept by malloc too.
  const [total, kept] = [rise("total") - rise("own"), rise("allocatorKept") - rise("own")];
  const isLarge = (bytes: number) => bytes >= 16 * MIB && bytes >= total / 3 && total >= 16 * MIB;
  const notes: string[] = [];
  if (!isKeptByLeak && isLarge(kept)) {
    notes.push(
      `${formatBytes(Math.min(total, kept))} of the rise in resident memory was freed by the program and is kept by malloc for reuse. That is no leak; malloc_trim(0) returns most of it, and MALLOC_ARENA_MAX=2 limits it in a threaded program.`,
    );
  }
  if (isLarge(rise("file"))) {
    notes.push(
      `${formatBytes(rise("file"))} of the rise in resident memory is pages of mapped files. That is no leak: the system drops them when it needs the room.`,
    );
  }
  return notes;
}
