// Tells a leak from the other ways in which memory moves. docs/findings.md gives the rules in words.
import { interpolate, lowerBound, median, robustSlope, sum } from "../statistics";

/** Live memory at ascending positions, which are iterations or seconds. */
export interface Series {
  xs: readonly number[];
  bytes: readonly number[];
  blocks: readonly number[];
}

export type Shape =
  | "flat"
  | "growing"
  /** Still growing, but ever more slowly. */
  | "slowing"
  /** Growing only near the end. */
  | "late"
  /** Higher and higher, but too unevenly to be sure. */
  | "unsteady"
  | "levelled"
  | "cycling"
  | "step"
  /** Steps ever larger and further apart: a table that is resized as it fills. */
  | "resizing"
  | "released";

export interface Fit {
  shape: Shape;
  /** For each unit of x, from the point `from` on. */
  byteSlope: number;
  blockSlope: number;
  from: number;
}

/** Less than this is the churn of counters and frames. */
export const SMALLEST_RISE = 512;
const WARM_UP = 0.2;

/** Growth must last through a stretch that ends the run, and keep its pace. A shorter stretch must keep it better. */
const STRETCHES = [
  { start: WARM_UP, pace: 0.6, fewestPoints: 3 },
  { start: 0.55, pace: 0.8, fewestPoints: 8 },
];

export function fitSeries(series: Series): Fit {
  const afterWarmUp = indexAt(series.xs, WARM_UP);
  const settled = slice(series, afterWarmUp);
  const isCycling = cyclesUnderCeiling(settled.bytes);
  let doubt: Shape | null = null;
  for (const { start, pace, fewestPoints } of isCycling ? STRETCHES.slice(0, 1) : STRETCHES) {
    const from = indexAt(series.xs, start);
    const stretch = slice(series, from);
    if (stretch.xs.length < fewestPoints) continue;
    if (risesThroughJitter(stretch)) return { shape: "growing", ...slopesOf(series, from), from };
    const slopes = risingSlopes(stretch);
    if (!slopes || hasLevelledOff(stretch)) continue;
    const kept = Math.max(paceKept(stretch.xs, stretch.bytes), paceKept(stretch.xs, stretch.blocks));
    if (kept >= pace && !isFewStrayJumps(stretch)) return { shape: "growing", ...slopes, from };
    doubt = kept >= pace ? "unsteady" : kept >= 0.15 ? "slowing" : null;
  }
  const other = otherShape(series, afterWarmUp);
  const shape = doubt === "unsteady" && other === "resizing" ? other : (doubt ?? other);
  if (shape === "resizing") {
    const span = spanOf(series.xs);
    return { shape, byteSlope: riseOf(series.bytes) / span, blockSlope: riseOf(series.blocks) / span, from: 0 };
  }
  const moves = isUndecided(shape);
  const from = moves ? indexAt(series.xs, 0.75) : afterWarmUp;
  return { shape, ...(moves ? slopesOf(series, from) : { byteSlope: 0, blockSlope: 0 }), from };
}

/** A longer run may show it to be a leak. */
export function isUndecided(shape: string): boolean {
  return shape === "slowing" || shape === "late" || shape === "unsteady";
}

export function slopesOf(series: Series, from: number): Pick<Fit, "byteSlope" | "blockSlope"> {
  const { xs, bytes, blocks } = slice(series, from);
  return { byteSlope: robustSlope(xs, bytes), blockSlope: robustSlope(xs, blocks) };
}

/** The largest fall from an earlier value. */
export function largestFall(values: readonly number[]): number {
  let [peak, fall] = [Number.NEGATIVE_INFINITY, 0];
  for (const value of values) {
    peak = Math.max(peak, value);
    fall = Math.max(fall, peak - value);
  }
  return fall;
}

function indexAt(xs: readonly number[], share: number): number {
  const index = lowerBound(xs, (xs[0] ?? 0) + share * spanOf(xs));
  return Math.max(0, Math.min(index, xs.length - 4));
}

function slice({ xs, bytes, blocks }: Series, from: number, to?: number): Series {
  return { xs: xs.slice(from, to), bytes: bytes.slice(from, to), blocks: blocks.slice(from, to) };
}

const riseOf = (values: readonly number[]) => (values.at(-1) ?? 0) - (values[0] ?? 0);
const spanOf = riseOf;
const stepsOf = (values: readonly number[]) => values.slice(1).map((value, at) => value - (values[at] as number));

/** At each point, the memory that is never given back afterwards. */
function lastingOf(values: readonly number[]): number[] {
  const lasting = [...values];
  for (let at = lasting.length - 2; at >= 0; at--) {
    lasting[at] = Math.min(lasting[at] as number, lasting[at + 1] as number);
  }
  return lasting;
}

/** How far a step departs from the trend. On a sawtooth, that is how far a snapshot can miss a trough. */
function residualsOf(xs: readonly number[], values: readonly number[]): number[] {
  const slope = robustSlope(xs, values);
  const widths = stepsOf(xs);
  return stepsOf(values).map((step, at) => step - slope * (widths[at] as number));
}

function noiseOf({ xs, bytes }: Series): number {
  return Math.min(median(residualsOf(xs, bytes).map(Math.abs)), largestFall(bytes));
}

/** The slopes, if the lowest point of each quarter lies clearly above that of the quarter before. */
function risingSlopes(series: Series): Pick<Fit, "byteSlope" | "blockSlope"> | null {
  const quarters = quartersOf(series);
  const lowest = quarters.map(({ bytes }) => bytes.indexOf(Math.min(...bytes)));
  const atLowest = (key: keyof Series) => quarters.map((quarter, at) => quarter[key][lowest[at] as number] as number);
  const troughs = { xs: atLowest("xs"), bytes: atLowest("bytes"), blocks: atLowest("blocks") };
  const [rise, steps] = [riseOf(troughs.bytes), stepsOf(troughs.bytes)];
  if (rise < SMALLEST_RISE || steps.length < 2) return null;
  const noise = noiseOf(series);
  if (rise <= 3 * noise || steps.some((step) => step <= noise / 2)) return null;

  // A queue's length wanders by about its step times the root of their number, with no leak at all.
  const fall = largestFall(series.bytes);
  if (fall < rise / 2 && rise > 5 * noise * Math.sqrt(series.xs.length)) return slopesOf(series, 0);
  // Otherwise only the troughs of a real sawtooth count, which falls at once, and only if they climb evenly.
  const hasTeeth = quarters.every(({ bytes }) => -Math.min(...stepsOf(bytes)) >= Math.max(0.4 * fall, 3 * noise));
  const climbsEvenly = steps.every((step) => step >= rise / 8) && rise > 6 * noise;
  return hasTeeth && climbsEvenly ? slopesOf(troughs, 0) : null;
}

/** Where each snapshot catches its own chance amount of work in flight, the medians of the quarters tell. */
function risesThroughJitter(series: Series): boolean {
  const noise = noiseOf(series);
  const turns = stepsOf(series.bytes).filter((step) => step < 0).length;
  if (series.xs.length < 16 || turns < series.xs.length / 5) return false;
  // Jitter stays as close to the trend line as to its neighbours. A wandering series strays further (von Neumann's ratio).
  const slope = robustSlope(series.xs, series.bytes);
  const offsets = series.bytes.map((bytes, at) => bytes - slope * (series.xs[at] as number));
  const centre = sum(offsets) / offsets.length;
  const squares = (values: number[]) => sum(values.map((value) => value * value));
  const ratio = squares(stepsOf(offsets)) / squares(offsets.map((offset) => offset - centre));
  if (ratio < 0.9 + 14 / offsets.length) return false;
  const error = (3.5 * noise) / Math.sqrt(series.xs.length);
  const steps = stepsOf(quartersOf(series).map(({ bytes }) => median(bytes)));
  const rise = sum(steps);
  const climbsEvenly = steps.every((step) => step > Math.max(error, rise / 6));
  return climbsEvenly && rise > Math.max(SMALLEST_RISE, 7 * error) && rise < 40 * noise;
}

/** Three or four jumps may be unrelated events, unless they are alike and come regularly, as with one an epoch. */
function isFewStrayJumps({ xs, bytes }: Series): boolean {
  const steps = stepsOf(lastingOf(bytes));
  const jumps = [...steps.keys()].filter((at) => (steps[at] as number) > sum(steps) / 1000);
  if (jumps.length > 4 || jumps.length > steps.length / 2) return false;
  const areAlike = (values: number[], slack: number) => Math.max(...values) <= 1.3 * Math.min(...values) + slack;
  const gaps = stepsOf(jumps.map((at) => xs[at] as number));
  const sizes = jumps.map((at) => steps[at] as number);
  return !areAlike(sizes, 0) || !areAlike(gaps, Math.max(...stepsOf(xs)));
}

function quartersOf(series: Series): Series[] {
  const { xs } = series;
  const count = Math.min(4, xs.length);
  const edges = [0];
  for (let part = 1; part < count; part++) {
    const even = lowerBound(xs, (xs[0] as number) + (spanOf(xs) * part) / count);
    edges.push(Math.min(Math.max(even, (edges.at(-1) as number) + 1), xs.length - (count - part)));
  }
  return edges.map((from, part) => slice(series, from, edges[part + 1]));
}

/** Growth in the second half as a share of that in the first. A lumpy series gets the benefit of one lump. */
function paceKept(xs: readonly number[], values: readonly number[]): number {
  const lasting = lastingOf(values);
  const middle = interpolate(xs, lasting, (xs[0] as number) + spanOf(xs) / 2);
  const [early, late] = [middle - (lasting[0] as number), (lasting.at(-1) as number) - middle];
  if (late <= 0 || early + late < 4) return 0;
  const residuals = residualsOf(xs, lasting);
  // On a curve that bends, neighbouring steps depart from the trend alike. A lump stands alone.
  const lump = Math.max(0, ...stepsOf(residuals));
  return late / Math.max(early - lump, early / 2, 1);
}

/** Level at the end for far longer than it ever paused before. */
function hasLevelledOff(series: Series): boolean {
  const { xs } = series;
  const lasting = lastingOf(series.bytes);
  const slack = 3 * noiseOf(series) + riseOf(lasting) / 500;
  const pauseBefore = (at: number) =>
    (xs[at] as number) - (xs[lowerBound(lasting, (lasting[at] as number) - slack)] as number);
  const last = xs.length - 1;
  const lastRise = lowerBound(lasting, (lasting[last] as number) - slack);
  let longestPause = 0;
  for (let at = 0; at < lastRise; at++) {
    longestPause = Math.max(longestPause, pauseBefore(at) + (xs[at + 1] as number) - (xs[at] as number));
  }
  // A list or a buffer takes an eighth more than it needs, and is then still until that is used.
  const isOneBlock = riseOf(series.blocks) <= 2 && series.blocks.some((blocks) => blocks > 0);
  return pauseBefore(last) > Math.max(2 * longestPause, isOneBlock ? 0.125 * (xs[last] as number) : 0.05 * spanOf(xs));
}

/** It has fallen far, and has not since gone much above where it fell from. */
function cyclesUnderCeiling(bytes: readonly number[]): boolean {
  const [fall, highest] = [largestFall(bytes), Math.max(...bytes)];
  return fall >= SMALLEST_RISE && fall >= 0.6 * (highest - Math.min(...bytes));
}

function otherShape(series: Series, afterWarmUp: number): Shape {
  const { bytes } = series;
  const [lowest, highest, end] = [Math.min(...bytes), Math.max(...bytes), bytes.at(-1) ?? 0];
  const range = highest - lowest;
  if (range < SMALLEST_RISE || highest - (bytes[0] ?? 0) < range / 10) return "flat";

  if (largestFall(bytes) >= range / 2) {
    const lastHigh = bytes.findLastIndex((value) => value > lowest + range / 2);
    const firstHigh = bytes.findIndex((value) => value > lowest + range / 2);
    const roseOnce = bytes.slice(firstHigh, lastHigh).every((value) => value > lowest + range / 4);
    const staysDown = end - Math.min(...bytes.slice(lastHigh)) < range / 10 && end < lowest + range / 2;
    return roseOnce && staysDown ? "released" : "cycling";
  }

  const lasting = lastingOf(bytes);
  const jumps = stepsOf(lasting).filter((step) => step > range / 100);
  const isResizing = jumps.length >= 3 && stepsOf(jumps.slice(-3)).every((more) => more > 0);
  if (isResizing && (jumps.at(-1) as number) > range / 3 && lowerBound(lasting, end - range / 100) > afterWarmUp) {
    return "resizing";
  }
  const [before, tail] = [
    slice(series, indexAt(series.xs, 0.55), indexAt(series.xs, 0.8)),
    slice(series, indexAt(series.xs, 0.8)),
  ];
  const isStillHigher = median(tail.bytes) - median(before.bytes) > range / 8 && before.xs.length > 0;
  const risesInTail = stepsOf(tail.bytes).filter((step) => step > 0).length;
  const climbsAtEnd =
    risesInTail >= Math.max(3, 0.4 * (tail.xs.length - 1)) && (tail.bytes.at(-1) ?? 0) > (tail.bytes.at(-3) ?? 0);
  const wasLevel = riseOf(tail.bytes) > (tail.bytes[0] ?? 0) - (bytes[indexAt(series.xs, 0.55)] ?? 0);
  if (climbsAtEnd && wasLevel && riseOf(tail.bytes) > range / 5) return "late";
  if (isStillHigher && jumps.length > 6 && !hasLevelledOff(slice(series, afterWarmUp))) return "unsteady";
  return Math.max(0, ...jumps) > range / 2 ? "step" : "levelled";
}
