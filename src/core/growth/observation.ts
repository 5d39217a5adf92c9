// Which of a process's samples the trend is judged on, and against what.
import type { RecordedProcess, Run, Sample } from "../model/run";
import type { StackTable } from "../model/stacks";
import { interpolate, lowerBound, thin } from "../statistics";
import { type CountedLoop, findDrivingLoop } from "./driving-loop";
import { activeSeconds, programTime } from "./program-time";

export interface Observation {
  process: RecordedProcess;
  /** The process's own loop. A worker without one may still be measured against the main process's. */
  loop: CountedLoop | null;
  unit: "iteration" | "second" | "snapshot";
  /** Indices of samples, ascending, and where each lies in `unit`s. */
  points: number[];
  xs: number[];
  /** Program seconds at each point. Null for an import with no clock. */
  seconds: number[] | null;
  /** The last sample before the observed stretch, or -1. Growth "in all" counts from it. */
  baseline: number;
  isLongEnough: boolean;
  /** A child with no iterations to count, which did its job and ended. */
  isFinishedWorker: boolean;
  /** The samples that hold what a debugger's `release` freed. Their changes are passed over. */
  releases: ReadonlySet<number>;
  iterationsAt(time: number): number | null;
}

export const FEWEST_ITERATIONS = 6;
export const FEWEST_SECONDS = 1;
const FEWEST_POINTS = { atBoundaries: 5, onTimer: 8, imported: 3 };
const MAX_POINTS = 160;

export function isImported(process: RecordedProcess): boolean {
  return process.engine.startsWith("imported");
}

/** An import with no clock gives all its snapshots one time. */
export function hasClock({ processes }: Run): boolean {
  return processes.some((process) => !isImported(process) || process.samples[0]?.time !== process.samples.at(-1)?.time);
}

/** One for each process, in the run's order. */
export function observe(run: Run): Observation[] {
  const loops = run.processes.map((process) => findDrivingLoop(process, run.stacks));
  const leader = loops.findIndex((loop) => loop !== null);
  const leading =
    leader < 0 ? null : atBoundaries(run, run.processes[leader] as RecordedProcess, loops[leader] as CountedLoop);
  return run.processes.map((process, at) => {
    const loop = loops[at];
    if (leading && at === leader) return leading;
    return loop ? atBoundaries(run, process, loop) : onTimer(run, process, leading);
  });
}

function atBoundaries(run: Run, process: RecordedProcess, loop: CountedLoop): Observation {
  const { samples } = process;
  const countAt = (index: number) => loop.counts[index - loop.first] as number;
  const during = loop.counts.map((_, offset) => loop.first + offset);
  const boundaries = during.filter((index) => samples[index]?.at === loop.loop.id);
  const usable = boundaries.length >= FEWEST_POINTS.atBoundaries ? boundaries : during;
  const points = withoutCrowdedEnd(spread(usable, countAt), countAt);
  const isTimed = hasClock(run);
  const times = during.map((index) => (isTimed ? (samples[index] as Sample).time : index));
  return {
    process,
    loop,
    unit: "iteration",
    points,
    xs: points.map(countAt),
    seconds: isTimed ? points.map((index) => programTime(samples[index])) : null,
    baseline: loop.first - 1,
    isLongEnough: isImported(process)
      ? points.length >= FEWEST_POINTS.imported
      : points.length >= FEWEST_POINTS.atBoundaries && loop.iterations >= FEWEST_ITERATIONS,
    isFinishedWorker: false,
    releases: releasesOf(run, process),
    iterationsAt: (time) => (time < (times[0] ?? 0) ? 0 : interpolate(times, loop.counts, time)),
  };
}

function onTimer(run: Run, process: RecordedProcess, leading: Observation | null): Observation {
  const { samples } = process;
  const common = {
    process,
    loop: null,
    isFinishedWorker: false,
    releases: releasesOf(run, process),
    iterationsAt: () => null,
  };
  if (!hasClock(run)) {
    const points = thin([...samples.keys()], MAX_POINTS);
    const isLongEnough = points.length >= FEWEST_POINTS.imported;
    return { ...common, unit: "snapshot", points, xs: points, seconds: null, baseline: -1, isLongEnough };
  }

  const first = endOfStartUp(process, run.stacks);
  const end = startOfShutDown(process, first);
  const working = samples.slice(first, end);
  const active = activeSeconds(process, first, end);
  const follows = leading !== null && sharesMostOfLoop(working, leading);
  const secondsAt = (index: number) => active[index - first] as number;
  const xAt = follows ? (index: number) => leading.iterationsAt((samples[index] as Sample).time) ?? 0 : secondsAt;
  const points = spread(
    working.map((_, offset) => first + offset),
    xAt,
  );
  const seconds = points.map(secondsAt);
  const lasted = (seconds.at(-1) ?? 0) - (seconds[0] ?? 0);
  return {
    ...common,
    ...(follows && { iterationsAt: leading.iterationsAt }),
    isFinishedWorker: !follows && process.endTime !== null && isChild(run, process),
    unit: follows ? "iteration" : "second",
    points,
    xs: points.map(xAt),
    seconds,
    baseline: first - 1,
    isLongEnough: isImported(process)
      ? points.length >= FEWEST_POINTS.imported
      : points.length >= FEWEST_POINTS.onTimer && (follows || lasted >= FEWEST_SECONDS),
  };
}

function isChild({ processes }: Run, { host, parentPid }: RecordedProcess): boolean {
  return processes.some((other) => other.pid === parentPid && other.host === host);
}

/** The first sample at each position, and no more than the fit needs, evenly spread over the positions. */
function spread(indices: number[], xAt: (index: number) => number): number[] {
  const distinct = indices.filter((index, at) => at === 0 || xAt(index) > xAt(indices[at - 1] as number));
  if (distinct.length <= MAX_POINTS) return distinct;
  const xs = distinct.map(xAt);
  const [start, end] = [xs[0] as number, xs.at(-1) as number];
  const picked = Array.from({ length: MAX_POINTS }, (_, step) => {
    const at = lowerBound(xs, start + ((end - start) * step) / (MAX_POINTS - 1));
    return distinct[Math.min(at, distinct.length - 1)] as number;
  });
  return [...new Set(picked)];
}

/** A loop's end may come just after a snapshot. Where those are few, the still moment would pass for levelling off. */
function withoutCrowdedEnd(points: number[], xAt: (index: number) => number): number[] {
  if (points.length <= FEWEST_POINTS.atBoundaries + 1) return points;
  const [third, second, last] = points.slice(-3).map(xAt) as [number, number, number];
  return last - second < (second - third) / 3 ? points.toSpliced(-2, 1) : points;
}

function sharesMostOfLoop(samples: Sample[], leading: Observation): boolean {
  const [from, to] = [samples[0], samples.at(-1)].map((sample) => leading.iterationsAt(sample?.time ?? 0) ?? 0);
  const shared = (to ?? 0) - (from ?? 0);
  return shared >= Math.max(4 * FEWEST_ITERATIONS, (leading.loop?.iterations ?? 0) / 2);
}

/** The sample by which the imports, and the loops that set things up, are done. */
function endOfStartUp({ samples, changes }: RecordedProcess, stacks: StackTable): number {
  const latest = programTime(samples[0]) + 0.8 * (programTime(samples.at(-1)) - programTime(samples[0]));
  let end = 0;
  for (const [index, sample] of samples.entries()) {
    if (programTime(sample) > latest) break;
    if (changes.growth(index - 1, index, (stack) => stacks.isImport(stack)) > 256 * 1024) end = index;
  }
  return end;
}

/** Where a program that ends begins to free what it holds: after its peak, if that lies near the end. */
function startOfShutDown({ samples, changes }: RecordedProcess, first: number): number {
  const end = programTime(samples.at(-1));
  const nearEnd = end - 0.1 * (end - programTime(samples[first]));
  let [total, highest, peak] = [0, Number.NEGATIVE_INFINITY, samples.length - 1];
  for (const index of samples.keys()) {
    total += changes.growth(index - 1, index);
    const isNearEnd = programTime(samples[index]) >= nearEnd || index >= samples.length - 2;
    if (isNearEnd && total >= highest) [highest, peak] = [total, index];
  }
  return peak + 1;
}

function releasesOf(run: Run, process: RecordedProcess): Set<number> {
  const marks = run.marks.filter((mark) => mark.kind === "release" && mark.processKey === process.key);
  const times = marks.length > 0 ? process.samples.map((sample) => sample.time) : [];
  return new Set(marks.map((mark) => lowerBound(times, mark.time)));
}
