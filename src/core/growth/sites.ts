// The lines that allocate beneath one cause.
import { groupBy } from "../group-by";
import { pinningStacks } from "../holders/explain";
import { stackOfKey } from "../model/change-log";
import type { AllocationSite, PhaseGrowth } from "../model/report";
import { type Frame, type Site, type StackTable, siteKey } from "../model/stacks";
import { byFastest, byLargest, growthOf, sumGrowth } from "./rates";
import { type Rise, recentStart } from "./rises";
import { slopesOf } from "./shape";

/** More lines than a person reads. NumPyro's one leak has 486. */
const MOST_SITES = 25;

export function sitesOf(rise: Rise, table: StackTable): AllocationSite[] {
  const { stretch, points, series, baseline, fit } = rise;
  const [since, last] = [fit.byteSlope > 0 ? recentStart(rise) : baseline, points.at(-1) ?? baseline];
  const ranked = [...rise.ledger.split((key) => table.lineOf(stackOfKey(key)))]
    .map(([line, ledger]) => ({
      line,
      ledger,
      bytes: ledger.gain(since, last),
      blocks: ledger.gain(since, last, "blocks"),
    }))
    .filter(({ line, bytes, blocks }) => line >= 0 && (bytes || blocks) > 0)
    .sort(byLargest);
  // The small key that keeps a cache entry alive is the cause, however low it ranks.
  const pinning = new Set([...pinningStacks(stretch.process)].map((stack) => table.lineOf(stack)));
  return ranked
    .filter(({ line }, rank) => rank < MOST_SITES || pinning.has(line))
    .map(({ ledger }) => {
      const [bytes, blocks] = [ledger.levels("bytes", points, baseline), ledger.levels("blocks", points, baseline)];
      const slopes = fit.byteSlope > 0 ? slopesOf({ xs: series.xs, bytes, blocks }, fit.from) : fit;
      const [[largest = 0] = []] = [...ledger.gainByStack(since, last)].sort(([, a], [, b]) => byLargest(a, b));
      const stack = table.framesOf(largest);
      const amount = { bytes: bytes.at(-1) ?? 0, blocks: blocks.at(-1) ?? 0 };
      return { ...(stack[0] as Frame), ...growthOf(rise, amount, slopes), stack };
    });
}

export function sumBySite<Line extends PhaseGrowth & Site>(lines: Line[]): Line[] {
  return groupBy(lines, siteKey)
    .map((same) => ({ ...same[0], ...sumGrowth(same) }))
    .sort(byFastest);
}
