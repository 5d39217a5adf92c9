// Finds, for each cause in one process, the phase that it grows with.
import { stackOfKey } from "../model/change-log";
import type { RecordedProcess, Run } from "../model/run";
import { sum } from "../statistics";
import type { Cause } from "./causes";
import type { Amount, Ledger } from "./ledger";
import { type Fit, fitFewSteps, fitSeries, largestFall, type Series } from "./shape";
import { MINOR, NOTABLE, SLIGHT, SMALLEST } from "./sizes";
import { FEWEST_ITERATIONS, FEWEST_SECONDS, isImported, lengthOf, type Stretch, timeOf } from "./stretches";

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

/** What became of a rise once its stretch was over. */
export interface Aftermath {
  /** The program went on to other work, so it grows no more. */
  isOver: boolean;
  /** It was given back while the program still had work to do. */
  isFreed: boolean;
  /** It is gone when the last phase ends, after work that its phase did not count, as when tasks run on from their start. */
  isDrained: boolean;
  /** It was given back in the course of a later phase, as a queue is by its consumer. */
  isConsumed: boolean;
  /** It went with its loop's iterator, or with the statement that drove its calls, or by the end where none is known. */
  isGivenBack: boolean;
  /** Its phase is entered again and again. */
  isRepeated: boolean;
}

/** A last stage that saves or prints takes less than this share of the processor time of the work before it. */
const LATER_WORK = 1 / 4;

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
    const [from, to] = [recentStart(rise), rise.points.at(-1) ?? rise.stretch.last];
    const gained = sum(steady.map(({ ledger, stretch }) => (stretch === rise.stretch ? ledger.gain(from, to) : 0)));
    const lost = -sum(traced.map((ledger) => Math.min(0, ledger.gain(from, to))));
    rise.isReplacing = Math.abs(lost - gained) < MINOR * gained;
  }
  return rises;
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
  if (!stretch.isLongEnough || churn === 0) return whole;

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

export function aftermathOf(run: Run, rise: Rise, stretches: Stretch[]): Aftermath {
  const { cause, ledger, stretch, baseline, bytes } = rise;
  const { process, phase, lastStep } = stretch;
  const judged = stretches.filter((each) => each.phase && each.isLongEnough);
  if (!phase || phase.chosen || isImported(process)) {
    // Growth in uncounted time is over once a later phase has run without it.
    const isStill = ({ first, last }: Stretch) => ledger.gain(first, last) < MINOR * bytes;
    const isOver = !phase && judged.some((each) => each.lastStep >= stretch.last && isStill(each));
    return { isOver, isFreed: false, isDrained: false, isConsumed: false, isGivenBack: false, isRepeated: false };
  }
  const around = stretches.filter(
    (each) => each.phase !== phase && cause.phases.includes(each.id) && lengthOf(each) > 1,
  );
  const isEnteredAgain =
    stretch.entry !== null && judged.some((each) => each.phase === phase && each.last > stretch.last);

  // Processor time, unlike the clock, is the same on a busy machine.
  const workBy = (time: number) => sum(run.processes.map((each) => busyAt(each, time)));
  const workAt = (sample: number) => workBy(timeOf(process, sample));
  const [start, counted, end, now] = [workAt(stretch.first), workAt(lastStep), workAt(stretch.last), workBy(Infinity)];
  const hasLaterWork = now - end > LATER_WORK * (end - start);
  // Brief calls that come afterwards are finalizers and exit hooks.
  const working = judged.filter((each) => hasLaterWork || each.phase?.kind !== "calls" || each.first <= stretch.last);
  // The last test of many lets go of its variables as the others did, though no further test begins.
  const endOf = (each: Stretch) =>
    isSuite(each) && around.includes(each) ? process.samples.length - 1 : each.lastStep;
  const lastWork = [...around, ...working].reduce((latest, each) => Math.max(latest, endOf(each)), lastStep);
  const later = Array.from({ length: lastWork - lastStep }, (_, step) => lastStep + 1 + step);
  const goesOn = hasLaterWork && (lastWork > stretch.last || now - end > FEWEST_SECONDS);
  // A handler that has not been called for a while may be called again, and the last test may take long.
  const isLeft =
    (phase.kind !== "calls" && phase.kind !== "tests") ||
    (process.samples[stretch.last]?.ended.includes(phase.id) ?? false);
  const isOver = isEnteredAgain || (goesOn && isLeft);
  const runsOn = phase.kind === "calls" && end - counted > LATER_WORK * (counted - start);
  const isGoneAt = (samples: number[]) => ledger.levels("bytes", samples, baseline).some((level) => level < bytes / 2);
  return {
    isOver,
    isFreed: isGoneAt(later),
    isConsumed: working.some((each) => each.first >= lastStep && !isGoneAt([each.first]) && isGoneAt([each.lastStep])),
    // Not at exit, when libraries empty their caches.
    isDrained:
      (isOver || runsOn || phase.kind === "comprehension") &&
      isGoneAt(working.map(({ last }) => Math.max(last, lastStep))),
    isGivenBack:
      (phase.kind === "calls" || phase.kind === "loop") &&
      isMostlyGone(rise, isLeft ? stretch.last : process.samples.length - 1),
    isRepeated:
      stretch.entry !== null || around.some((each) => each.depth < stretch.depth && each.lastStep > stretch.last),
  };
}

/** Stack by stack, since what else its line makes or frees at that moment says nothing of what grew. */
function isMostlyGone(rise: Rise, sample: number): boolean {
  const { ledger, stretch, points } = rise;
  const gained = [...ledger.gainByStack(recentStart(rise), points.at(-1) ?? stretch.last)];
  const now = ledger.gainByStack(recentStart(rise), sample);
  const risen = gained.filter(([, { bytes }]) => bytes > 0);
  const left = sum(risen.map(([stack, { bytes }]) => Math.min(bytes, Math.max(0, now.get(stack)?.bytes ?? 0))));
  return left < sum(risen.map(([, { bytes }]) => bytes)) / 2;
}

const isSuite = ({ phase, isLongEnough }: Stretch) => phase?.kind === "tests" && isLongEnough;

function busyAt({ samples }: RecordedProcess, time: number): number {
  return samples.findLast((sample) => sample.time <= time)?.busy ?? 0;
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
