// The trend of each cause in one process.

import { pinningStacks } from "../holders/explain";
import { stackOfKey } from "../model/change-log";
import type { Growth } from "../model/report";
import type { Frame, StackTable } from "../model/stacks";
import { lowerBound, median, sum } from "../statistics";
import { type Amount, accumulate, addAmount, forEachChange, type Totals } from "./accumulate";
import type { Cause, Causes } from "./causes";
import { growthOf } from "./growth";
import { isImported, type Observation } from "./observation";
import { type Fit, fitSeries, type Series, type Shape, SMALLEST_RISE, slopesOf } from "./shape";
import { leadingSites, leakUnderNoise, type SiteAmounts } from "./sites";

export interface ProcessTrend {
  cause: Cause;
  observation: Observation;
  shape: Shape | "replacing" | "bookkeeping" | "slight" | "unjudged";
  growth: Growth;
  /** The most that it held above where it began, and what it holds at the end. */
  peakBytes: number;
  liveBytes: number;
  sites: SiteTrend[];
  /** Growth by stack: in all, and after warm-up. */
  stacks: Map<number, Amount>;
  recentStacks: Map<number, Amount>;
}

export interface SiteTrend {
  frame: Frame;
  growth: Growth;
  /** The stack that grows most. */
  stack: number;
}

/** Memory that is no leak gets a finding from this size on. */
export const NOTABLE_BYTES = 256 * 1024;
/** Free lists, a thread pool's own queues and caches, and a worker's record of its job creep by this much. */
const LARGEST_CREEP = 64 * 1024;
const MAX_CAUSES = 60;

interface Measured {
  cause: Cause;
  series: Series;
  before: Amount;
  fit: Fit;
}

export function trendsOf(observation: Observation, causes: Causes, table: StackTable): ProcessTrend[] {
  const { process, points, baseline, releases } = observation;
  if (points.length === 0) return [];
  const totals = accumulate(process.changes, [baseline, ...points], (key) => causes.of(key), releases);
  const all = [...totals].map(([cause, amounts]) => measure(cause, amounts, observation));
  const measured = all
    .filter((entry) => entry.fit.shape === "growing" || mayMatter(entry, observation))
    .sort((a, b) => b.fit.byteSlope - a.fit.byteSlope || peakOf(b) - peakOf(a))
    .slice(0, MAX_CAUSES);

  const last = points.at(-1) as number;
  const firstWarm = lowerBound(observation.xs, 0.8 * (observation.xs[0] ?? 0) + 0.2 * (observation.xs.at(-1) ?? 0));
  // Where snapshots are costly, the last stretch can be most of the run.
  const afterWarmUp = points[Math.max(0, Math.min(firstWarm, points.length - 2))] as number;
  const since = (after: number, entries: Measured[]) => changesByCause(observation, [after, last], entries, causes);
  const sinceStart = since(-1, measured.filter(isFromBefore));
  const [sinceBaseline, recent] = [since(baseline, measured), since(afterWarmUp, measured)];
  const pinning = pinningStacks(process);
  const parts = measured.map((entry) => {
    const stacks = (isFromBefore(entry) ? sinceStart : sinceBaseline).get(entry.cause) ?? new Map<number, Amount>();
    const recentStacks = recent.get(entry.cause) ?? new Map<number, Amount>();
    return { entry, stacks, recentStacks, sites: leadingSites(stacks, recentStacks, table, pinning) };
  });

  // Only these use the series of their lines.
  const moving = parts.filter(({ entry: { fit } }) => fit.byteSlope > 0 || fit.shape === "cycling");
  const sitesByCause = new Map(moving.map(({ entry, sites }) => [entry.cause, sites]));
  const siteOfKey = (key: number) => sitesByCause.get(causes.of(key))?.get(table.lineOf(stackOfKey(key))) ?? null;
  const siteTotals = accumulate(process.changes, points, siteOfKey, releases);

  const trends = parts.map(({ entry, stacks, recentStacks, sites }): ProcessTrend => {
    const seriesOf = (site: SiteAmounts) => ({ xs: observation.xs, bytes: [], blocks: [], ...siteTotals.get(site) });
    const hidden = leakUnderNoise(entry, [...sites.values()], seriesOf);
    const fit = hidden?.fit ?? entry.fit;
    const siteTrends = (hidden?.sites ?? [...sites.values()]).map((site) => {
      const slopes = fit.byteSlope > 0 ? slopesOf(seriesOf(site), fit.from) : fit;
      return {
        frame: site.frame,
        stack: site.stack,
        growth: growthOf(site.inAll, { ...slopes, from: fit.from }, observation),
      };
    });
    const inAll = hidden ? hidden.sites.map((site) => site.inAll) : [...stacks.values()];
    const amount = { bytes: sum(inAll.map(({ bytes }) => bytes)), blocks: sum(inAll.map(({ blocks }) => blocks)) };
    const keptLines = hidden && new Set(hidden.sites.map((site) => table.lineOf(site.stack)));
    const kept = (amounts: Map<number, Amount>) =>
      keptLines ? new Map([...amounts].filter(([stack]) => keptLines.has(table.lineOf(stack)))) : amounts;
    return {
      cause: entry.cause,
      observation,
      shape: shapeOf(entry.cause, fit, amount, observation),
      growth: growthOf(atLeastFitted(amount, fit, entry.series), fit, observation),
      peakBytes: peakOf(entry),
      liveBytes: entry.series.bytes.at(-1) ?? 0,
      sites: siteTrends,
      stacks: kept(stacks),
      recentStacks: kept(recentStacks),
    };
  });
  return markReplacements(trends, all);
}

function shapeOf(cause: Cause, fit: Fit, inAll: Amount, observation: Observation): ProcessTrend["shape"] {
  if (!observation.isLongEnough) return "unjudged";
  if (cause.isTestRunners && fit.byteSlope > 0) return "bookkeeping";
  const mayBeCreep =
    cause.hasNoStack || observation.isFinishedWorker || (observation.unit === "iteration" && fit.byteSlope < 1);
  if (fit.shape === "growing" && mayBeCreep && inAll.bytes < LARGEST_CREEP) return "slight";
  return isSlight(fit, inAll, observation) ? "slight" : fit.shape;
}

/** A pointer an iteration in one table, as CPython's own atexit leaves behind, with no object kept. */
function isSlight({ shape, byteSlope }: Fit, inAll: Amount, { unit, process }: Observation): boolean {
  const keepsObjects = inAll.blocks > 2 || isImported(process);
  return shape === "growing" && !keepsObjects && inAll.bytes < NOTABLE_BYTES && unit === "iteration" && byteSlope < 16;
}

/** Temporaries of a slow first iteration can be live at the baseline, and would make a leak's total negative. */
function atLeastFitted(inAll: Amount, { shape, byteSlope, blockSlope, from }: Fit, { xs }: Series): Amount {
  const span = (xs.at(-1) ?? 0) - (xs[from] ?? 0);
  const orFitted = (total: number, slope: number) =>
    shape === "growing" && total < (slope * span) / 2 ? Math.round(slope * span) : total;
  return { bytes: orFitted(inAll.bytes, byteSlope), blocks: orFitted(inAll.blocks, blockSlope) };
}

function measure(cause: Cause, { bytes, blocks }: Totals, observation: Observation): Measured {
  const series = { xs: observation.xs, bytes: bytes.slice(1), blocks: blocks.slice(1) };
  const before = { bytes: bytes[0] ?? 0, blocks: blocks[0] ?? 0 };
  const moves = Math.max(...series.bytes) - Math.min(...series.bytes) >= SMALLEST_RISE;
  // With no loop, a long import is one step however long it takes.
  const isJudged = moves && observation.isLongEnough && !(cause.isImport && !observation.loop);
  return {
    cause,
    series,
    before,
    fit: isJudged ? fitSeries(series) : { shape: "flat", byteSlope: 0, blockSlope: 0, from: 0 },
  };
}

/** Its memory was there before the loop began, as an import's is. */
function isFromBefore({ series, before, fit }: Measured): boolean {
  return fit.shape === "flat" && Math.max(...series.bytes) - before.bytes < before.bytes;
}

function peakOf(entry: Measured): number {
  return isFromBefore(entry) ? (entry.series.bytes.at(-1) ?? 0) : Math.max(...entry.series.bytes) - entry.before.bytes;
}

function mayMatter(entry: Measured, observation: Observation): boolean {
  const isSmallImport = isImported(observation.process) && peakOf(entry) > 0;
  return entry.fit.shape !== "flat" || peakOf(entry) >= NOTABLE_BYTES || isSmallImport;
}

/** The change of each stack, over a stretch of samples, for the entries' causes. */
function changesByCause(observation: Observation, stretch: [number, number], entries: Measured[], causes: Causes) {
  const grouped = new Map(entries.map(({ cause }) => [cause, new Map<number, Amount>()]));
  if (entries.length === 0) return grouped;
  forEachChange(observation.process.changes, stretch, observation.releases, (key, bytes, blocks) => {
    const amounts = grouped.get(causes.of(key));
    if (amounts) addAmount(amounts, stackOfKey(key), bytes, blocks);
  });
  return grouped;
}

/** One line's blocks taking the place of another's, as in a full cache, is no growth. */
function markReplacements(trends: ProcessTrend[], all: Measured[]): ProcessTrend[] {
  const growing = all.filter(({ fit }) => fit.shape === "growing");
  const from = median(growing.map(({ fit }) => fit.from)) | 0;
  const gained = sum(growing.map(({ fit }) => fit.byteSlope));
  const shrinking = all.filter(({ series }) => (series.bytes[from] ?? 0) - (series.bytes.at(-1) ?? 0) >= SMALLEST_RISE);
  const lost = -sum(shrinking.map(({ series }) => Math.min(0, slopesOf(series, from).byteSlope)));
  if (gained === 0 || Math.abs(lost - gained) > gained / 10) return trends;
  return trends.map((trend) => (trend.shape === "growing" ? { ...trend, shape: "replacing" } : trend));
}
