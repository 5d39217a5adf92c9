// What became of a rise once its stretch was over.
import type { Phase } from "../model/phase";
import { type RecordedProcess, type Run, type Sample, sampleAt } from "../model/run";
import { sum } from "../statistics";
import { type Rise, recentStart } from "./rises";
import { MINOR } from "./sizes";
import { FEWEST_SECONDS, isImported, lengthOf, type Stretch, timeOf } from "./stretches";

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
  // A brief inner loop's end has no snapshot, so its last count is read when the phase around it has moved on.
  const isReadLate =
    !isTakenIn(process.samples[lastStep], phase) &&
    around.some((each) => each.depth < stretch.depth && endOf(each) >= lastStep);
  const firstLater = isReadLate ? lastStep : lastStep + 1;
  const later = Array.from({ length: lastWork + 1 - firstLater }, (_, step) => firstLater + step);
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

function isTakenIn(sample: Sample | undefined, { id }: Phase): boolean {
  return sample !== undefined && [sample.at, ...sample.within, ...sample.ended].includes(id);
}

const isSuite = ({ phase, isLongEnough }: Stretch) => phase?.kind === "tests" && isLongEnough;

function busyAt({ samples }: RecordedProcess, time: number): number {
  return samples[sampleAt(samples, time)]?.busy ?? 0;
}
