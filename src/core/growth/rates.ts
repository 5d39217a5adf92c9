import type { Growth, PhaseGrowth } from "../model/report";
import { sum } from "../statistics";
import { unitOf } from "../wording/growth";
import type { Amount } from "./ledger";
import { type Rise, recentStart } from "./rises";
import type { Fit } from "./shape";
import { secondsBetween } from "./stretches";

/** Slopes over a rise's stretch, in the units of a report. They add up over the processes. */
export function growthOf(rise: Rise, { bytes, blocks }: Amount, slopes: Omit<Fit, "shape" | "from">): PhaseGrowth {
  const { process, phase, share, isLongEnough } = rise.stretch;
  const { xs } = rise.series;
  const per = unitOf(phase);
  const isOneRun = phase?.kind === "cell" && xs.at(-1) === 1;
  const hasRate = isLongEnough || (rise.fit.shape !== "level" && !isOneRun);
  const seconds = secondsBetween(process, recentStart(rise), rise.points.at(-1) ?? 0);
  const unitsPerSecond = ((xs.at(-1) ?? 0) - (xs[rise.fit.from] ?? 0)) / seconds;
  const perIteration = (slope: number) => (hasRate && phase ? slope * share.iterations : null);
  const perSecond = (slope: number) =>
    hasRate && seconds > 0 && phase?.kind !== "cell" ? slope * unitsPerSecond * share.seconds : null;
  return {
    bytes,
    blocks,
    bytesPerIteration: perIteration(slopes.byteSlope),
    blocksPerIteration: perIteration(slopes.blockSlope),
    bytesPerSecond: perSecond(slopes.byteSlope),
    blocksPerSecond: perSecond(slopes.blockSlope),
    ...(per && { per }),
  };
}

/** A rate is null when none of the parts has it. */
export function sumGrowth(parts: readonly PhaseGrowth[]): PhaseGrowth {
  const rate = (key: keyof Growth) => {
    const known = parts.flatMap((part) => part[key] ?? []);
    return known.length > 0 ? sum(known) : null;
  };
  return {
    bytes: rate("bytes") ?? 0,
    blocks: rate("blocks") ?? 0,
    bytesPerIteration: rate("bytesPerIteration"),
    blocksPerIteration: rate("blocksPerIteration"),
    bytesPerSecond: rate("bytesPerSecond"),
    blocksPerSecond: rate("blocksPerSecond"),
    ...(parts[0]?.per && { per: parts[0].per }),
  };
}

export const byLargest = (a: Amount, b: Amount) => b.bytes - a.bytes || b.blocks - a.blocks;

/** Of the parts of one finding, a line that still grows comes before one that was larger while it warmed up. */
export function byFastest(a: Growth, b: Growth): number {
  const pace = (growth: Growth) => growth.bytesPerIteration ?? growth.bytesPerSecond ?? 0;
  return pace(b) - pace(a) || byLargest(a, b);
}
