// Finds, for each cause in one process, the phase that it grows with.
import { stackOfKey } from "../model/change-log";
import type { Run } from "../model/run";
import { sum, thin } from "../statistics";
import type { Cause } from "./causes";
import type { Amount, Ledger } from "./ledger";
import { type Fit, fitFewSteps, fitSeries, largestFall, type Series } from "./shape";
import { MINOR, NOTABLE, SLIGHT, SMALLEST } from "./sizes";
import { FEWEST_ITERATIONS, FEWEST_SECONDS, isImported, lengthOf, type Stretch } from "./stretches";

/** How one cause moves over one stretch. */
export interface Rise extends Amount {
  cause: Cause;
  /** The cause's changes, or those of its lines that grow beneath the churn of the others. */
  ledger: Ledger;
  stretch: Stretch;
  /** The sample that its amounts count from. */
  baseline: number;
  /** The samples that its series was read at. */
  points: number[];
  series: Series;
  fit: Fit;
  /** Other memory shrinks as fast, as in a full cache. */
  isReplacing: boolean;
}

export function risesOf(run: Run, ledgers: Map<Cause, Ledger>, stretches: Stretch[]): Rise[] {
  const rises = [...ledgers].flatMap(([cause, ledger]) => {
    const isWorthALook = ledger.movement() >= SMALLEST || isImported((stretches[0] as Stretch).process);
    return isWorthALook ? follow(run, cause, ledger, stretches) : [];
  });
  const steady = rises.filter(({ fit }) => fit.shape === "steady");
  const traced = [...ledgers].flatMap(([{ kind }, ledger]) =>
    kind === "untraced" || kind === "fragments" ? [] : ledger,
  );
  for (const rise of steady) {
    const growing = steady.flatMap(({ ledger, stretch }) => (stretch === rise.stretch ? ledger : []));
    rise.isReplacing = shrinksInStep(traced, growing, rise.points.slice(rise.fit.from));
  }
  return rises;
}

/** By as much in all, and in either half: one buffer that happens to go meanwhile replaces nothing. */
function shrinksInStep(traced: Ledger[], growing: Ledger[], points: number[]): boolean {
  const [from = 0, middle = 0, to = 0] = thin(points, 3);
  const shrinking = traced.filter((ledger) => ledger.gain(from, to) < 0);
  const shareLost = (after: number, last: number) =>
    -sum(shrinking.map((ledger) => ledger.gain(after, last))) / sum(growing.map((ledger) => ledger.gain(after, last)));
  return Math.abs(shareLost(from, to) - 1) < MINOR && Math.min(shareLost(from, middle), shareLost(middle, to)) > 1 / 2;
}

/** It belongs to the first phase in which it grows steadily, or to each long entry in which it does. */
function follow(run: Run, cause: Cause, ledger: Ledger, stretches: Stretch[]): Rise[] {
  const measured: Rise[] = [];
  for (const stretch of candidatesFor(cause, ledger, stretches)) {
    const whole = measure(run, cause, ledger, stretch);
    if (whole.fit.shape === "steady") return [whole];
    const entries = stretch.entries.map((entry) => measure(run, cause, ledger, entry));
    const steady = entries.filter(({ fit }) => fit.shape === "steady");
    if (steady.length > 0) return steady;
    measured.push(whole);
  }
  return measured.slice(0, 1);
}

/**
 * The phase named with `--step`; those that its stacks pass through, outermost first; and if none of these is long
 * enough, the one during which it gains most, as a library does between the calls of a callback.
 */
function candidatesFor(cause: Cause, ledger: Ledger, stretches: Stretch[]): Stretch[] {
  const chosen = stretches.filter(({ phase }) => phase?.chosen);
  const own = cause.phases.flatMap((key) => stretches.filter(({ id }) => id === key));
  const [long, short] = [own.filter((each) => each.isLongEnough), own.filter((each) => !each.isLongEnough)];
  if (long.length > 0) return [...new Set([...chosen, ...long, ...short])];

  const time = stretches.at(-1) as Stretch;
  const gainIn = ({ first, last }: Stretch) => ledger.gain(first, last);
  const gaining = stretches.filter(
    (each) => each.phase && each.isLongEnough && gainIn(each) > Math.max(0, ledger.gain(each.last, time.last)),
  );
  const most = Math.max(...gaining.map(gainIn));
  const [beside = time] = gaining
    .filter((each) => gainIn(each) >= (1 - MINOR) * most)
    .sort((a, b) => a.depth - b.depth || b.points.length - a.points.length);
  // What a cell makes in one run is no growth by time, nor another cell's.
  const cells = short.filter(({ phase }) => phase?.kind === "cell");
  const others = cells.length > 0 && (beside.phase?.kind ?? "cell") === "cell" ? [] : [beside];
  return [...new Set([...chosen, ...short.filter((each) => lengthOf(each) > 1), ...cells, ...others])];
}

function measure(run: Run, cause: Cause, ledger: Ledger, stretch: Stretch): Rise {
  const whole = fitLedger(cause, ledger, stretch);
  const churn = largestFall(whole.series.bytes);
  // Between distant samples, what is freed may show only in the count of blocks.
  if (!stretch.isLongEnough || churn + largestFall(whole.series.blocks) === 0) return whole;

  // A steady leak can lie under a buffer or garbage that the same call fills and empties. Its own lines then show it.
  const lineOf = (key: number) => run.stacks.lineOf(stackOfKey(key));
  const lines = [...ledger.split(lineOf)].filter(([, line]) => {
    // A large program has thousands of lines that hold something and never grow.
    if (line.gain(stretch.first, whole.points.at(-1) ?? stretch.last) < SMALLEST) return false;
    const levels = line.levels("bytes", whole.points, whole.baseline);
    const onlyGains = largestFall(levels) < MINOR * (levels.at(-1) ?? 0);
    return onlyGains && fitLedger(cause, line, stretch).fit.shape === "steady";
  });
  const steady = new Set(lines.map(([line]) => line));
  const beneath = lines.length > 0 && ledger.split((key) => steady.has(lineOf(key))).get(true);
  // Unless the other lines gain more than their churn explains.
  const isAll = beneath && recentGain(whole) - beneath.gain(recentStart(whole), stretch.last) <= 2 * churn;
  return isAll ? fitLedger(cause, beneath, stretch) : whole;
}

function fitLedger(cause: Cause, ledger: Ledger, stretch: Stretch): Rise {
  const baseline = baselineOf(cause, stretch);
  // Of a few iterations the first counts too, so that three epochs make three steps.
  const isFromStart = !stretch.isLongEnough && cause.phases.includes(stretch.id) && stretch.xs[0] !== 0;
  const end = pointsBeforeEnd(ledger, stretch, baseline);
  const points = [...(isFromStart ? [baseline] : []), ...stretch.points.slice(0, end)];
  const xs = [...(isFromStart ? [0] : []), ...stretch.xs.slice(0, end)];
  const series = {
    xs,
    bytes: ledger.levels("bytes", points, baseline),
    blocks: ledger.levels("blocks", points, baseline),
  };
  const fit = fitOver(stretch, series);
  const inAll = (levels: number[], slope: number) => {
    const [last, fitted] = [levels.at(-1) ?? 0, Math.round(slope * lengthOf(stretch))];
    // What a slow first iteration set up, or had in flight, is no part of a steady rise.
    if (fit.shape !== "steady") return last;
    return last > 2 * fitted ? fitted : Math.max(last, last - (levels[fit.from] ?? 0));
  };
  const amount = { bytes: inAll(series.bytes, fit.byteSlope), blocks: inAll(series.blocks, fit.blockSlope) };
  return { cause, ledger, stretch, baseline, points, series, fit, ...amount, isReplacing: false };
}

/**
 * How many of the points come before the loop let go by ending. Its end is seen only once its iterator has been freed,
 * and threads that share a loop each take their variables with them.
 */
function pointsBeforeEnd(ledger: Ledger, stretch: Stretch, baseline: number): number {
  const { phase, points, hasEnded, isShared } = stretch;
  if (phase?.kind !== "loop" || !hasEnded) return points.length;
  const levels = ledger.levels("bytes", points, baseline);
  const count = isShared ? levels.indexOf(Math.max(...levels)) + 1 : levels.length - 1;
  const [top = 0, left = 0] = [levels[count - 1], levels.at(-1)];
  const isOneClimb =
    largestFall(levels.slice(0, count)) < MINOR * top && 2 * (stretch.xs[count - 1] ?? 0) > lengthOf(stretch);
  const isLetGo = top - left > Math.max(MINOR * top, SLIGHT);
  return count >= FEWEST_ITERATIONS && isOneClimb && isLetGo ? count : points.length;
}

function fitOver({ process, phase, isLongEnough }: Stretch, series: Series): Fit {
  const fit = isLongEnough ? fitSeries : fitFewSteps;
  // A timer's first few samples fall anywhere in the start-up, so their steps mean nothing.
  const isBlind = !phase && (series.xs.at(-1) ?? 0) < FEWEST_SECONDS;
  if (!isImported(process)) return fit(isBlind ? { xs: [], bytes: [], blocks: [] } : series);
  if (series.bytes.some((bytes) => bytes !== 0)) return fit(series);
  // Some tools count objects and know no sizes.
  return { ...fit({ ...series, bytes: series.blocks.map((blocks) => blocks * SMALLEST) }), byteSlope: 0 };
}

/** All that lies under a phase is that phase's doing, even from before it was first seen. */
function baselineOf(cause: Cause, { id, phase, process, baseline }: Stretch): number {
  if (isImported(process)) return process.samples.length > 1 ? 0 : -1;
  return phase === null || cause.phases.includes(id) ? -1 : baseline;
}

/** The most that it held, above its baseline. */
export const peakOf = ({ series }: Rise) => Math.max(0, ...series.bytes);

/** What it gained over the part of its stretch that the fit rests on. */
export function recentGain({ series: { bytes }, fit }: Rise): number {
  return (bytes.at(-1) ?? 0) - (bytes[fit.from] ?? 0);
}

/** The sample at which that part begins. */
export function recentStart({ points, fit, baseline }: Rise): number {
  return points[fit.from] ?? baseline;
}

export function isWorthJudging(rise: Rise): boolean {
  const hasChanged = rise.bytes !== 0 || rise.blocks !== 0;
  return rise.fit.byteSlope > 0 || peakOf(rise) >= NOTABLE || (isImported(rise.stretch.process) && hasChanged);
}
