// Cuts each process's samples into what growth is judged against: its phases, their long entries, and its time.
import { groupBy } from "../group-by";
import { isInPhase, type Phase } from "../model/phase";
import type { RecordedProcess, Run, Sample } from "../model/run";
import { interpolate, lowerBound, median, sum } from "../statistics";
import { MINOR, NOTABLE } from "./sizes";

/** One phase, or one entry to it, in one process. */
export interface Stretch {
  /** The same in every process. */
  id: string;
  process: RecordedProcess;
  /** Null for time. A worker that counts nothing borrows the main process's. */
  phase: Phase | null;
  /** Counts from 1. Null for all entries together. */
  entry: number | null;
  /** Indices of samples: the last before it, or -1; its first; the one at which its count last rose; its last. */
  baseline: number;
  first: number;
  lastStep: number;
  last: number;
  /** The samples that it is judged on, and where each lies: in iterations since its start, or in seconds of work. */
  points: number[];
  xs: number[];
  /** How many phases run around it. */
  depth: number;
  isLongEnough: boolean;
  hasEnded: boolean;
  /** Several threads or tasks run this loop side by side. */
  isShared: boolean;
  /** Its long entries, if it was entered more than once. */
  entries: Stretch[];
  /** Its part of the phase's iterations and seconds in all processes, by which its rates add to theirs. */
  share: { iterations: number; seconds: number };
  iterationsAt(time: number): number | null;
}

/** Five steps after the first, which always differs. */
export const FEWEST_ITERATIONS = 6;
/** Under a second, a timer sees only the start-up. */
export const FEWEST_SECONDS = 1;
/** A timer's samples also catch work in flight, so it takes more. People choose the moments that they print. */
const FEWEST_POINTS = { atBoundaries: 5, onTimer: 8, imported: 3 };
/** More would only cost time. */
const MOST_POINTS = 160;
/** An entry with less of its loop's iterations is one of many, and the phase around them tells what they leave. */
const LONG_ENTRY = 1 / 20;

export const isImported = ({ engine }: RecordedProcess) => engine.startsWith("imported");
export const phaseKey = ({ kind, line, file }: Phase) => `${kind}:${line}:${file}`;
export const lengthOf = ({ xs }: Stretch) => xs.at(-1) ?? 0;
export const timeOf = ({ samples }: RecordedProcess, index: number) => samples[Math.max(0, index)]?.time ?? 0;

/** Without the time that the program stood still for us. */
export function secondsBetween({ samples }: RecordedProcess, from: number, to: number): number {
  const at = (sample: Sample | undefined) => (sample ? sample.time - sample.paused : 0);
  return at(samples[to]) - at(samples[Math.max(0, from)]);
}

/** An import with no clock gives all its snapshots one time. */
export function hasClock({ processes }: Run): boolean {
  return processes.some((process) => !isImported(process) || process.samples[0]?.time !== process.samples.at(-1)?.time);
}

/** For each process: its phases in the order that they began, and last its time. */
export function stretchesOf(run: Run): Map<RecordedProcess, Stretch[]> {
  const counted = run.processes.map(countedStretches);
  const leading = mainStretch(counted.find((own) => own.some(({ isLongEnough }) => isLongEnough)) ?? []);
  const all = run.processes.map((process, at) => {
    const [own, time] = [counted[at] as Stretch[], timeStretch(run, process)];
    const follows = leading && !own.some(({ isLongEnough }) => isLongEnough);
    return [process, [...own, ...(follows ? borrow(leading, time) : []), time]] as const;
  });
  const withEntries = all.flatMap(([, own]) => own.flatMap((stretch) => [stretch, ...stretch.entries]));
  for (const team of groupBy(withEntries, ({ id }) => id)) shareOut(team);
  return new Map(all.map(([process, own]) => [process, [...own]]));
}

/** The one that a run is told by: of those that take much of its time, the outermost, and of those the last. */
export function mainStretch(stretches: Stretch[]): Stretch | undefined {
  const seconds = ({ process, first, last }: Stretch) => secondsBetween(process, first, last);
  const counted = stretches.filter((stretch) => stretch.phase && lengthOf(stretch) > 1);
  const judged = counted.filter(({ isLongEnough }) => isLongEnough);
  const longest = (judged.length > 0 ? judged : counted).reduce((most, each) => Math.max(most, seconds(each)), 0);
  const long = (judged.length > 0 ? judged : counted).filter((stretch) => seconds(stretch) >= longest / 3);
  const [best] = long.sort((a, b) => a.depth - b.depth || b.last - a.last || lengthOf(b) - lengthOf(a));
  const time = stretches.find(({ phase }) => phase === null);
  const isMostlyUncounted =
    time?.isLongEnough && longest < MINOR * secondsBetween(time.process, best?.last ?? 0, time.last);
  const named = counted.find(({ phase }) => phase?.chosen) ?? judged.find(({ phase }) => phase?.kind === "tests");
  // The time between a cell's runs is its user's, so the one that ran last tells.
  const [cell] = judged.filter(({ phase }) => phase?.kind === "cell").sort((a, b) => b.lastStep - a.lastStep);
  const isOnlyCells = judged.length === 0 && stretches.some(({ phase }) => phase?.kind === "cell");
  return named ?? cell ?? (isMostlyUncounted || isOnlyCells ? time : (best ?? time));
}

/** A sample that says something about a phase. */
interface Reading {
  index: number;
  count: number;
}

function countedStretches(process: RecordedProcess): Stretch[] {
  const readings = new Map<number, Reading[]>(process.phases.map(({ id }) => [id, []]));
  process.samples.forEach(({ iterations, at, ended, uncounted }, index) => {
    const read = (id: number, count = 0) => {
      const own = readings.get(id);
      const previous = own?.at(-1)?.index === index ? own.pop() : own?.at(-1);
      own?.push({ index, count: Math.max(count, previous?.count ?? 0) });
    };
    for (let pair = 0; pair < iterations.length; pair += 2) read(iterations[pair] as number, iterations[pair + 1]);
    for (const id of at === null ? ended : [at, ...ended]) read(id);
    // What such a loop went on to do is not known, so the phase around it has to tell.
    for (const id of uncounted) readings.delete(id);
  });
  return process.phases.flatMap((phase) => {
    const own = readings.get(phase.id) ?? [];
    if (own.length === 0) return [];
    const whole = stretchOver(process, phase, own);
    if (areWorkers(whole)) return [];
    const ends = [...own.keys()]
      .filter((at) => at === own.length - 1 || endsAt(process, phase, own[at] as Reading))
      .filter((end, at, all) => own[end]?.count !== own[all[at - 1] ?? -1]?.count);
    const entries = ends.flatMap((end, at) => {
      const before = ends[at - 1] ?? -1;
      const isLong = (own[end] as Reading).count - (own[before]?.count ?? 0) >= LONG_ENTRY * lengthOf(whole);
      if (!isLong || ends.length === 1) return [];
      const entry = stretchOver(process, phase, own.slice(before + 1, end + 1), own[before]);
      return entry.isLongEnough ? { ...entry, id: `${entry.id}#${at + 1}`, entry: at + 1 } : [];
    });
    const calls = process.phases.find(
      (each) => each.kind === "calls" && each.function === phase.function && isInPhase(phase, each),
    );
    const starts = (calls && readings.get(calls.id)?.at(-1)?.count) ?? 0;
    return { ...whole, entries, isShared: ends.length < starts };
  });
}

/** Threads or tasks that are all started, and then run on. Their number is no measure of the work done. */
function areWorkers(stretch: Stretch): boolean {
  const { process, phase, points } = stretch;
  if (phase?.kind !== "calls" || phase.chosen || !stretch.isLongEnough) return false;
  return (
    process.samples.slice(stretch.lastStep).filter(({ within }) => within.includes(phase.id)).length > points.length
  );
}

const endsAt = ({ samples }: RecordedProcess, { id }: Phase, { index }: Reading) => samples[index]?.ended.includes(id);

function stretchOver(process: RecordedProcess, phase: Phase, readings: Reading[], before?: Reading): Stretch {
  const { samples } = process;
  const [first, last] = [readings[0] as Reading, readings.at(-1) as Reading];
  const start = before?.count ?? 0;
  // Only a boundary is free of temporaries. Other samples fill the long gaps between boundaries.
  const boundaries = readings.filter(({ index }) => samples[index]?.at === phase.id);
  const counts = boundaries.map(({ count }) => count);
  const reach = boundaries.length < FEWEST_POINTS.atBoundaries ? 0 : MINOR * (last.count - start);
  const isInGap = ({ count }: Reading) => (counts[lowerBound(counts, count - reach)] ?? Infinity) > count + reach;
  const usable = readings.filter((reading) => samples[reading.index]?.at === phase.id || isInGap(reading));
  // Calls end when what drove them has returned, and freed what it held. That says less than the calls before it.
  const isAfterwards = phase.kind === "calls" && endsAt(process, phase, last) && boundaries.length > FEWEST_ITERATIONS;
  const used = spread(isAfterwards ? usable.filter((reading) => reading !== last) : usable);
  const times = readings.map(({ index }) => timeOf(process, index));
  const iterations = readings.map(({ count }) => count - start);
  return {
    ...{
      id: phaseKey(phase),
      process,
      phase,
      entry: null,
      entries: [],
      isShared: false,
      share: { iterations: 1, seconds: 1 },
    },
    ...{ baseline: before?.index ?? first.index - 1, first: first.index, last: last.index },
    lastStep: (readings.find(({ count }) => count === last.count) as Reading).index,
    points: used.map(({ index }) => index),
    xs: used.map(({ count }) => count - start),
    depth: samples[boundaries[0]?.index ?? -1]?.within.length ?? process.phases.length,
    isLongEnough: isImported(process)
      ? used.length >= FEWEST_POINTS.imported
      : used.length >= FEWEST_POINTS.atBoundaries && last.count - start >= FEWEST_ITERATIONS,
    hasEnded: endsAt(process, phase, last) || process.endTime !== null,
    iterationsAt(time) {
      if (time < (times[0] as number)) return 0;
      // Each run of a cell has a sample, and nothing happens between two.
      const runs = phase.kind === "cell" ? iterations[times.findLastIndex((each) => each <= time)] : undefined;
      return runs ?? interpolate(times, iterations, time);
    },
  };
}

/** The first reading at each count, and no more than the fit needs, evenly spread over the counts. */
function spread(readings: Reading[]): Reading[] {
  const distinct = readings.filter(({ count }, at) => count > (readings[at - 1]?.count ?? -1));
  if (distinct.length <= MOST_POINTS) return distinct;
  const counts = distinct.map(({ count }) => count);
  const [start, end] = [counts[0] as number, counts.at(-1) as number];
  const at = (step: number) => lowerBound(counts, Math.min(end, start + ((end - start) * step) / (MOST_POINTS - 1)));
  return [...new Set(Array.from({ length: MOST_POINTS }, (_, step) => distinct[at(step)] as Reading))];
}

/** From the end of the imports to the start of the shut-down. */
function timeStretch(run: Run, process: RecordedProcess): Stretch {
  const { samples, changes } = process;
  const indices = [...samples.keys()];
  const isWhole = isImported(process);
  const isLate = (index: number) =>
    index >= samples.length - 2 ||
    secondsBetween(process, 0, index) >= (1 - MINOR) * secondsBetween(process, 0, samples.length - 1);
  const imports = (index: number) => changes.growth(index - 1, index, (stack) => run.stacks.isImport(stack)) > NOTABLE;
  const first = isWhole ? 0 : (indices.findLast((index) => !isLate(index) && imports(index)) ?? 0);
  let last = isWhole ? samples.length - 1 : Math.max(first, indices.findIndex(isLate));
  for (const index of indices.slice(last + 1)) if (changes.growth(last, index) >= 0) last = index;

  const working = indices.slice(first, last + 1);
  const positions = hasClock(run) ? workingSeconds(process, working) : working;
  const used = spread(working.map((index, at) => ({ index, count: positions[at] as number })));
  return {
    ...{
      id: "time",
      process,
      phase: null,
      entry: null,
      entries: [],
      isShared: false,
      share: { iterations: 1, seconds: 1 },
    },
    ...{
      baseline: first - 1,
      first,
      lastStep: last,
      last,
      depth: 0,
      hasEnded: process.endTime !== null,
      iterationsAt: () => null,
    },
    points: used.map(({ index }) => index),
    xs: used.map(({ count }) => count),
    isLongEnough: isWhole
      ? used.length >= FEWEST_POINTS.imported
      : used.length >= FEWEST_POINTS.onTimer && (used.at(-1)?.count ?? 0) >= FEWEST_SECONDS,
  };
}

/** A server that stops growing because its requests have stopped has not levelled off, so idle time does not count. */
function workingSeconds(process: RecordedProcess, indices: number[]): number[] {
  const { samples, changes } = process;
  const intervals = indices.map((index, at) => {
    const seconds = at === 0 ? 0 : Math.max(0, secondsBetween(process, index - 1, index));
    const load = ((samples[index]?.busy ?? Number.NaN) - (samples[index - 1]?.busy ?? Number.NaN)) / seconds;
    return { seconds, load, hasChanges: changes.endOf(index) > changes.endOf(index - 1) };
  });
  const usual = median(intervals.flatMap(({ load, hasChanges }) => (hasChanges && Number.isFinite(load) ? load : [])));
  let total = 0;
  return intervals.map(({ seconds, load }) => (total += load < MINOR * usual ? 0 : seconds));
}

/** The worker's samples against the leading phase's count, if it lived through most of that. */
function borrow(leading: Stretch, time: Stretch): Stretch[] {
  const { process } = time;
  const used = spread(
    time.points.map((index) => ({ index, count: leading.iterationsAt(timeOf(process, index)) ?? 0 })),
  );
  const shared = (used.at(-1)?.count ?? 0) - (used[0]?.count ?? 0);
  // With few iterations, the worker's samples would fall anywhere inside them.
  if (used.length < FEWEST_POINTS.onTimer || shared < Math.max(lengthOf(leading) / 2, used.length)) return [];
  const [points, xs] = [used.map(({ index }) => index), used.map(({ count }) => count)];
  const { id, phase, iterationsAt } = leading;
  return [{ ...time, id, phase, iterationsAt, points, xs, isLongEnough: true, share: { ...time.share } }];
}

/** Workers that share the requests add up their counts. Ranks that each take part in every step do not. */
export function iterationsOf(team: Stretch[]): number {
  const own = team.filter(({ process, phase }) => phase && process.phases.includes(phase));
  const counts = own.map((stretch) => stretch.iterationsAt(Infinity) ?? 0);
  const ranks = new Set(own.map(({ process }) => process.rank));
  const areRanks = ranks.size === own.length && !ranks.has(null);
  const areTwins = own[0]?.phase?.kind === "loop" && new Set(counts).size === 1;
  const [starts, ends] = spansOf(own);
  const isOneStep = (areRanks || areTwins) && Math.max(...starts) < Math.min(...ends);
  return isOneStep ? Math.max(...counts) : sum(counts);
}

function spansOf(team: Stretch[]): [starts: number[], ends: number[]] {
  return [
    team.map(({ process, first }) => timeOf(process, first)),
    team.map(({ process, last }) => timeOf(process, last)),
  ];
}

function shareOut(team: Stretch[]): void {
  const [iterations, [starts, ends]] = [iterationsOf(team), spansOf(team)];
  const seconds = Math.max(...ends) - Math.min(...starts);
  for (const [at, stretch] of team.entries()) {
    stretch.share.iterations = (stretch.iterationsAt(Infinity) ?? 0) / iterations || 1;
    // Time is no phase that processes have in common, so there each keeps its own rate.
    if (stretch.phase) stretch.share.seconds = ((ends[at] as number) - (starts[at] as number)) / seconds || 1;
  }
}
