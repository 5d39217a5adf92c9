// Small leaked blocks lie between freed ones, so malloc can neither reuse nor return much of what is free.
// A training loop that keeps 4 KiB of autograd graph a step can lose 40 KiB a step in this way.
import type { Growth } from "../model/report";
import { robustSlope } from "../statistics";
import type { Conclusion } from "./conclusion";
import { growthOf, sumGrowth } from "./growth";
import type { Observation } from "./observation";
import { fitSeries } from "./shape";

const SMALLEST_WASTE = 16 * 1024 * 1024;
/** Python's small objects live in arenas of their own, away from what malloc hands out. */
const LARGEST_POOLED_BLOCK = 512;

/** Charges each process's steadily growing waste to the leak in it that leaves the most blocks with malloc. */
export function addFragmentation(leaks: Conclusion[]): void {
  const candidates = leaks.filter(leavesBlocksWithMalloc).sort((a, b) => b.finding.blocks - a.finding.blocks);
  const charged = new Set<Observation>();
  for (const conclusion of candidates) {
    const observation = conclusion.trends[0]?.observation;
    if (!observation || charged.has(observation)) continue;
    charged.add(observation);
    const waste = wasteIn(observation);
    if (!waste) continue;
    const { blocks, blocksPerIteration, blocksPerSecond } = conclusion.finding;
    conclusion.fragmentation = waste;
    Object.assign(conclusion.finding, sumGrowth([conclusion.finding, waste]));
    Object.assign(conclusion.finding, { blocks, blocksPerIteration, blocksPerSecond });
  }
}

function leavesBlocksWithMalloc({ finding: { memory, bytes, blocks, traced } }: Conclusion): boolean {
  return !traced || (blocks >= 20 && (memory !== "python" || bytes / blocks > LARGEST_POOLED_BLOCK));
}

function wasteIn(observation: Observation): Growth | null {
  const residents = observation.points.map((index) => observation.process.samples[index]?.resident);
  const bytes = residents.map((resident) => (resident ? (resident.anonymous ?? resident.total) - resident.own : 0));
  const resident = fitSeries({ xs: observation.xs, bytes, blocks: bytes.map(() => 0) });
  // The allocator is asked less often than the rest, since that is slow in just such a heap.
  const known = [...residents.keys()].filter((at) => residents[at]?.allocatorKept != null);
  const xs = known.map((at) => observation.xs[at] as number);
  const kept = known.map((at) => residents[at]?.allocatorKept as number);
  const byteSlope = Math.min(robustSlope(xs, kept), resident.byteSlope);
  const inAll = Math.round(byteSlope * ((observation.xs.at(-1) ?? 0) - (observation.xs[0] ?? 0)));
  const isSteady = fitSeries({ xs, bytes: kept, blocks: kept.map(() => 0) }).shape === "growing";
  if (resident.shape !== "growing" || !isSteady || inAll < SMALLEST_WASTE) return null;
  return growthOf({ bytes: inAll, blocks: 0 }, { byteSlope, blockSlope: 0, from: resident.from }, observation);
}
