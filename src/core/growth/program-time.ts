import type { RecordedProcess, Sample } from "../model/run";
import { quantile } from "../statistics";

/** Seconds without the time that the program stood still for us. */
export function programTime(sample: Sample | undefined): number {
  return sample ? sample.time - sample.paused : 0;
}

/**
 * For each sample from `first` on, and before `end`, the seconds since the first in which the program had work to do.
 * A server that stops growing because its requests have stopped has not levelled off.
 */
export function activeSeconds(process: RecordedProcess, first: number, end?: number): number[] {
  const samples = process.samples.slice(first, end);
  const intervals = samples.slice(1).map((sample, at) => {
    const before = samples[at] as Sample;
    const seconds = Math.max(0, programTime(sample) - programTime(before));
    const isKnown = sample.busy !== null && before.busy !== null && seconds > 0;
    const changed = process.changes.endOf(first + at + 1) > process.changes.endOf(first + at);
    return { seconds, load: isKnown ? ((sample.busy ?? 0) - (before.busy ?? 0)) / seconds : null, changed };
  });
  const loadsWhileChanging = intervals.flatMap(({ load, changed }) => (load !== null && changed ? [load] : []));
  // Under 2% of a core, a waiting program cannot be told from one that works now and then.
  const working = quantile(loadsWhileChanging, 0.5);
  const idleBelow = working > 0.02 ? Math.min(0.02, working / 10) : Number.NEGATIVE_INFINITY;
  const active = samples.length > 0 ? [0] : [];
  for (const { seconds, load } of intervals) {
    active.push((active.at(-1) as number) + (load !== null && load < idleBelow ? 0 : seconds));
  }
  return active;
}
