// Tells steady growth from the other ways in which memory moves. docs/internals/analysis.md gives the rules in words.
import { FEWEST_STEPS } from "../model/phase";
import { interpolate, lowerBound, median, robustSlope, sum } from "../statistics";
import { SMALLEST, TRIFLE } from "./sizes";

/** Live memory at ascending positions, which are iterations or seconds. */
export interface Series {
  xs: readonly number[];
  bytes: readonly number[];
  blocks: readonly number[];
}

/** `slowing` and `uneven` are still rising. `level` includes a single step. */
export type Shape = "steady" | "slowing" | "uneven" | "level" | "cycling";

export interface Fit {
  shape: Shape;
  /** For each unit of x, from the point `from` on. */
  byteSlope: number;
  blockSlope: number;
  from: number;
}

/** Caches fill and code is compiled in the first fifth. */
const WARM_UP = 0.2;
/** Growth that begins, or settles, later is judged on the last 45%, where it has to be all but straight. */
const LATE_START = 0.55;
/** Slopes or steps are alike when the least is this share of the greatest. A square root is not straight by it. */
const ALIKE = 0.85;
/** The last third keeps this share of the first one's pace. Forty leaks at random moments pass 19 times in 20. */
const PACE = 0.5;
/** A rise stands out from chance at this many times the median jitter, which is about 3.4 standard deviations. */
const CHANCE = 5;
/** A list takes an eighth more than it needs, and is then still until that is used. */
const SHORTEST_PLATEAU = 1 / 8;

export function fitSeries(series: Series): Fit {
  const [warm, late] = [indexAt(series.xs, WARM_UP), indexAt(series.xs, LATE_START)];
  const [settled, tail] = [slice(series, warm), slice(series, late)];
  const fit = (shape: Shape, from: number): Fit => ({ shape, ...slopesOf(series, from), from });
  const fall = largestFall(settled.bytes);
  // The floor of what swings is level between any two troughs, so there only the troughs tell.
  const hasStopped = !swingsBack(settled) && hasLevelledOff(settled);

  if (!hasStopped) {
    const isStraight = keepsPace(tail, areAlike) && riseOf(tail.bytes) > fall;
    if (isStraight && jumpsOf(tail).length >= FEWEST_STEPS) return fit("steady", late);
    const isEven = keepsPace(
      settled,
      (slopes, error) => (slopes.at(-1) as number) + error >= PACE * (slopes[0] as number),
    );
    if (isEven && !keepsSlowing(series) && !isStrayJumps(settled)) return fit("steady", warm);
    if (doublesAndKeeps(series)) return { shape: "steady", ...meanSlopes(series), from: 0 };
  }
  const newGround = (series.bytes.at(-1) ?? 0) - Math.max(...series.bytes.slice(0, late + 1));
  // With no snapshot between the warm-up and the end, one jump may stand for any number.
  const mayBeManyJumps = jumpsOf(settled).length >= FEWEST_STEPS || !isSeenAfterWarmUp(series.xs);
  const isRising = newGround > Math.max(SMALLEST, fall / 2) && mayBeManyJumps;
  if (isRising && !hasStopped)
    return fit(slopeOver(series, 0.75, 1) < slopeOver(series, 0, 0.5) ? "slowing" : "uneven", late);
  const cycles = fall >= SMALLEST && fall > Math.max(...series.bytes) / 2;
  return { shape: cycles ? "cycling" : "level", byteSlope: 0, blockSlope: 0, from: warm };
}

/** For a handful of exact points, such as one an epoch: the last three steps are alike, or all at least go up. */
export function fitFewSteps(series: Series): Fit {
  const slopes = slopesBetween(series.xs, series.bytes);
  const [last, from] = [slopes.slice(-FEWEST_STEPS), Math.max(0, slopes.length - FEWEST_STEPS)];
  if (last.length === FEWEST_STEPS && areAlike(last)) return { shape: "steady", ...slopesOf(series, from), from };
  if (last.length === 0 || last.some((slope) => slope <= 0))
    return { shape: "level", byteSlope: 0, blockSlope: 0, from: 0 };
  const afterFirst = Math.min(1, slopes.length - 1);
  return { shape: "uneven", ...slopesOf(series, afterFirst), from: afterFirst };
}

export function slopesOf(series: Series, from: number): Pick<Fit, "byteSlope" | "blockSlope"> {
  const window = slice(series, from);
  const { xs, bytes, blocks } = swingsBack(window) ? envelopeOf(window) : window;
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

const riseOf = (values: readonly number[]) => (values.at(-1) ?? 0) - (values[0] ?? 0);
const stepsOf = (values: readonly number[]) => values.slice(1).map((value, at) => value - (values[at] as number));
const areAlike = (values: number[]) => Math.min(...values) > 0 && Math.min(...values) >= ALIKE * Math.max(...values);

function slopesBetween(xs: readonly number[], values: readonly number[]): number[] {
  const widths = stepsOf(xs);
  return stepsOf(values).map((step, at) => step / (widths[at] as number));
}

function meanSlopes({ xs, bytes, blocks }: Series): Pick<Fit, "byteSlope" | "blockSlope"> {
  return { byteSlope: riseOf(bytes) / riseOf(xs), blockSlope: riseOf(blocks) / riseOf(xs) };
}

/** However sparse the points, it leaves enough after it for a pattern. */
function indexAt(xs: readonly number[], share: number): number {
  return Math.max(0, Math.min(lowerBound(xs, (xs[0] ?? 0) + share * riseOf(xs)), xs.length - 1 - FEWEST_STEPS));
}

function isSeenAfterWarmUp(xs: readonly number[]): boolean {
  return riseOf(xs.slice(0, -1)) >= WARM_UP * riseOf(xs);
}

function slice({ xs, bytes, blocks }: Series, from: number, to?: number): Series {
  return { xs: xs.slice(from, to), bytes: bytes.slice(from, to), blocks: blocks.slice(from, to) };
}

/** At each point, the memory that is never given back afterwards. */
function floorOf(values: readonly number[]): number[] {
  const floor = [...values];
  for (let at = floor.length - 2; at >= 0; at--) floor[at] = Math.min(floor[at] as number, floor[at + 1] as number);
  return floor;
}

/** Indices from 0 to `last` that cut the positions into parts as equal as the points allow. */
function cutsOf(xs: readonly number[], parts: number, last: number): number[] {
  const [cuts, count] = [[0], Math.min(parts, last)];
  for (let part = 1; part < count; part++) {
    const even = lowerBound(xs, (xs[0] as number) + (riseOf(xs) * part) / count);
    cuts.push(Math.min(Math.max(even, (cuts.at(-1) as number) + 1), last - (count - part)));
  }
  return [...cuts, last];
}

function quartersOf(series: Series): Series[] {
  const cuts = cutsOf(series.xs, FEWEST_STEPS + 1, series.xs.length);
  return cuts.slice(1).map((to, at) => slice(series, cuts[at] as number, to));
}

/** Noise and a sawtooth drop at once, all along. The length of a queue wanders down as it wanders up. */
function swingsBack(series: Series): boolean {
  const fall = largestFall(series.bytes);
  if (fall === 0) return false;
  const drops = quartersOf(series).map(({ bytes }) => -Math.min(...stepsOf(bytes)));
  return median(drops) >= fall / 2 && drops.every((drop) => drop > 0);
}

/** Four points on the underside: the trough of each quarter where it swings, and else the floor at each third. */
function envelopeOf(series: Series): Series {
  if (swingsBack(series)) {
    const quarters = quartersOf(series);
    const troughs = (key: keyof Series) =>
      quarters.map((quarter) => quarter[key][quarter.bytes.indexOf(Math.min(...quarter.bytes))] as number);
    return { xs: troughs("xs"), bytes: troughs("bytes"), blocks: troughs("blocks") };
  }
  const cuts = cutsOf(series.xs, FEWEST_STEPS, series.xs.length - 1);
  const atCuts = (values: readonly number[]) => cuts.map((at) => values[at] as number);
  return { xs: atCuts(series.xs), bytes: atCuts(floorOf(series.bytes)), blocks: atCuts(floorOf(series.blocks)) };
}

/** How far a step usually departs from the trend. What never falls has none, however lumpy it is. */
function jitterOf({ xs, bytes }: Series): number {
  const [slope, widths] = [robustSlope(xs, bytes), stepsOf(xs)];
  const departures = stepsOf(bytes).map((step, at) => Math.abs(step - slope * (widths[at] as number)));
  return Math.min(median(departures), largestFall(bytes));
}

/** The envelope climbs in each of its parts, by more than chance would, at slopes that pass the test. */
function keepsPace(series: Series, test: (slopes: number[], error: number) => boolean): boolean {
  const { xs, bytes, blocks } = envelopeOf(series);
  const [steps, slopes, jitter] = [stepsOf(bytes), slopesBetween(xs, bytes), jitterOf(series)];
  // The middle slope speaks for all, so that one leap cannot make a leak of a creep.
  const rise = median(slopes) * riseOf(xs);
  // What wanders gets about as far as its step times the root of their number, and falls back far on the way.
  const chance = swingsBack(series)
    ? CHANCE * jitter
    : Math.max(CHANCE * jitter * Math.sqrt(series.xs.length), 2 * largestFall(series.bytes));
  if (steps.length < 2 || rise < Math.max(SMALLEST, chance) || steps.some((step) => step <= jitter / 2)) return false;
  const error = swingsBack(series) ? (2 * jitter) / (stepsOf(xs).at(-1) as number) : 0;
  // A table's resizing hides the pace in the bytes, and not in the blocks.
  const hasNewBlocks = stepsOf(blocks).every((step) => step >= FEWEST_STEPS);
  return test(slopes, error) || (hasNewBlocks && test(slopesBetween(xs, blocks), 0));
}

/** Of the floor, between two shares of the way. */
function slopeOver({ xs, bytes }: Series, from: number, to: number): number {
  const floor = floorOf(bytes);
  const at = (share: number) => interpolate(xs, floor, (xs[0] as number) + share * riseOf(xs));
  return (at(to) - at(from)) / (to - from);
}

/** Slower after each doubling of its age. That shows a cache filling where the last lumps alone would not. */
function keepsSlowing(series: Series): boolean {
  const slopes = [1, 1 / 2, 1 / 4, 1 / 8].map((to) => slopeOver(series, to / 2, to));
  return slopes.slice(1).every((earlier, at) => (slopes[at] as number) < ALIKE * earlier);
}

/** The steps of the floor that count, each with the position at which it was seen. A narrow one needs only its share. */
function jumpsOf({ xs, bytes }: Series): { x: number; size: number }[] {
  const [steps, widths] = [stepsOf(floorOf(bytes)), stepsOf(xs)];
  const whole = sum(steps);
  const least = (at: number) => (whole * Math.min(TRIFLE, (widths[at] as number) / riseOf(xs))) / 2;
  return steps.flatMap((size, at) => (size > least(at) ? [{ x: xs[at + 1] as number, size }] : []));
}

/** A few jumps between long pauses may be unrelated events, unless they are alike. */
function isStrayJumps(series: Series): boolean {
  const sizes = jumpsOf(series).map(({ size }) => size);
  const isFew = sizes.length < 2 * FEWEST_STEPS && sizes.length < series.xs.length / 2;
  return isFew && !(sizes.length >= FEWEST_STEPS && areAlike(sizes));
}

/** An arena that takes ever larger blocks and keeps the old ones. A table that is resized lets go of them. */
function doublesAndKeeps(series: Series): boolean {
  const jumps = jumpsOf(series).slice(-FEWEST_STEPS - 1);
  const doubled = jumps.map(({ size }, at) => size / 2 ** at);
  const [first] = jumps;
  const blocksSince = riseOf(series.blocks.slice(series.xs.indexOf(first?.x ?? 0)));
  return jumps.length > FEWEST_STEPS && areAlike(doubled) && blocksSince >= FEWEST_STEPS;
}

/** Level at the end for twice as long as it ever paused before. */
function hasLevelledOff(series: Series): boolean {
  const { xs } = series;
  const floor = floorOf(series.bytes);
  const slack = (CHANCE * jitterOf(series)) / 2 + (TRIFLE * riseOf(floor)) / 2;
  const levelSince = (at: number) => lowerBound(floor, (floor[at] as number) - slack);
  const pauses = xs.map((x, at) => (xs[at + 1] ?? x) - (xs[levelSince(at)] as number));
  const earlier = pauses.slice(0, levelSince(xs.length - 1));
  return (pauses.at(-1) ?? 0) > Math.max(SHORTEST_PLATEAU * riseOf(xs), 2 * Math.max(0, ...earlier));
}
