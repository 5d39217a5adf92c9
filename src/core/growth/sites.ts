// The lines that allocate beneath one cause.
import type { Frame, StackTable } from "../model/stacks";
import { sum } from "../statistics";
import type { Amount } from "./accumulate";
import { type Fit, fitSeries, largestFall, type Series } from "./shape";

const MAX_SITES = 25;

export interface SiteAmounts {
  frame: Frame;
  inAll: Amount;
  stack: number;
}

/** By `StackTable.lineOf`: the lines that grow most after warm-up, or failing that, in all. */
export function leadingSites(
  stacks: Map<number, Amount>,
  recent: Map<number, Amount>,
  table: StackTable,
  pinning: Iterable<number>,
): Map<number, SiteAmounts> {
  const lines = new Map<number, { inAll: Amount; lately: number; stack: number; score: number }>();
  for (const [stack, { bytes, blocks }] of stacks) {
    const id = table.lineOf(stack);
    if (id < 0) continue;
    const lately = recent.get(stack)?.bytes ?? 0;
    const score = bytes + 4 * lately;
    const line = lines.get(id);
    if (!line) {
      lines.set(id, { inAll: { bytes, blocks }, lately, stack, score });
      continue;
    }
    line.inAll.bytes += bytes;
    line.inAll.blocks += blocks;
    line.lately += lately;
    if (score > line.score) [line.stack, line.score] = [stack, score];
  }
  const ranked = [...lines.values()]
    .filter(({ inAll }) => inAll.bytes > 0)
    .sort((a, b) => b.lately - a.lately || b.inAll.bytes - a.inAll.bytes);
  // The small key that keeps a cache entry alive is the cause, however low it ranks.
  const pinningLines = new Set([...pinning].map((stack) => table.lineOf(stack)));
  return new Map(
    ranked
      .filter(({ stack }, rank) => rank < MAX_SITES || pinningLines.has(table.lineOf(stack)))
      .map(({ stack, inAll }) => [table.lineOf(stack), { frame: table.innermost(stack) as Frame, stack, inAll }]),
  );
}

/**
 * A perfectly steady leak can lie under a buffer or garbage that the same call fills and empties.
 * Its own lines then show it where the total does not, and give its rate exactly.
 */
export function leakUnderNoise(
  total: { series: Series; fit: Fit },
  sites: SiteAmounts[],
  seriesOf: (site: SiteAmounts) => Series,
): { fit: Fit; sites: SiteAmounts[] } | null {
  if (!["cycling", "unsteady", "growing"].includes(total.fit.shape) || total.series.xs.length < 12) return null;
  if (largestFall(total.series.bytes) === 0) return null;
  const steady = sites.flatMap((site) => {
    const series = seriesOf(site);
    if (site.inAll.blocks < 20 || largestFall(series.bytes) > site.inAll.bytes / 50) return [];
    const fit = fitSeries(series);
    return fit.shape === "growing" && fit.from < series.xs.length * 0.8 ? [{ site, series, fit }] : [];
  });
  if (steady.length === 0) return null;

  const slope = (key: "byteSlope" | "blockSlope") => sum(steady.map(({ fit }) => fit[key]));
  const from = Math.max(...steady.map(({ fit }) => fit.from));
  const fit: Fit = { shape: "growing", byteSlope: slope("byteSlope"), blockSlope: slope("blockSlope"), from };
  const restOf = (key: "bytes" | "blocks") =>
    total.series[key].map((value, at) => value - sum(steady.map(({ series }) => series[key][at] ?? 0)));
  const rest = { xs: total.series.xs, bytes: restOf("bytes"), blocks: restOf("blocks") };
  const isReplacement = fitSeries({ ...rest, bytes: rest.bytes.map((bytes) => -bytes) }).shape === "growing";
  const fallsFar = largestFall(rest.bytes) > (Math.max(...rest.bytes) - Math.min(...rest.bytes)) / 4;
  const restOnlyChurns = fallsFar && fitSeries(rest).shape !== "growing";
  if (isReplacement || (total.fit.shape === "growing" && !restOnlyChurns)) return null;
  return { fit, sites: steady.map(({ site }) => site) };
}
