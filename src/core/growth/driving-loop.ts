import type { Phase as Loop } from "../model/phase";
import type { RecordedProcess } from "../model/run";
import type { StackTable } from "../model/stacks";
import { formatBytes, formatSite } from "../wording/units";
import { activeSeconds, programTime } from "./program-time";
import { isLoopOverTests, isTestFrame } from "./test-suite";

/** A loop and its count at each sample from `first` to `last`, the stretch in which it ran. */
export interface CountedLoop {
  loop: Loop;
  first: number;
  last: number;
  counts: number[];
  iterations: number;
}

/** As in the helper: with this many iterations, an outer loop is preferred to those inside it. */
const ESTABLISHED = 8;
const SMALLEST_GROWTH_IN_A_TEST = 16 * 1024;
const SMALLEST_GROWTH_TO_POINT_OUT = 64 * 1024;

/** The loop that results are given per iteration of, or null where no loop of the user's does the work. */
export function findDrivingLoop(process: RecordedProcess, stacks: StackTable): CountedLoop | null {
  const loops = countedLoops(process);
  const chosen = loops.find(({ loop }) => loop.chosen);
  if (chosen) return chosen;
  const suite = loops.find(({ loop }) => isLoopOverTests(loop));
  if (suite) return loopOfSuite(suite, loops, process, stacks);

  const timeAt = (index: number) => programTime(process.samples[index]);
  const secondsOf = ({ first, last }: CountedLoop) => timeAt(last) - timeAt(first);
  const repeated = loops.filter(({ iterations }) => iterations >= 2);
  const longest = repeated.reduce((most, loop) => Math.max(most, secondsOf(loop)), 0);
  // Of the long loops the last one counts: those before it set things up.
  const long = repeated.filter((loop) => secondsOf(loop) >= longest / 3);
  const end = long.reduce((latest, { last }) => Math.max(latest, timeAt(last)), Number.NEGATIVE_INFINITY);
  const final = long.filter(({ last }) => timeAt(last) >= end - longest / 5);
  const best = mostTelling(final, process, stacks);
  if (!best) return null;

  const [seconds, afterwards] = [secondsOf(best), timeAt(process.samples.length - 1) - end];
  const isOutlasted = afterwards > Math.max(0.5, 3 * seconds);
  const wasSetUp = isOutlasted && (seconds < 1 || (activeSeconds(process, best.last).at(-1) ?? 0) > 3 * seconds);
  return wasSetUp ? null : best;
}

/** Loading a data set and leaking look alike, so a long loop that grew before the driving one is only pointed out. */
export function earlierLoopNotes(process: RecordedProcess, driving: CountedLoop, stacks: StackTable): string[] {
  if (driving.loop.chosen || process.phases.some(isLoopOverTests)) return [];
  const secondsOf = ({ first, last }: CountedLoop) =>
    programTime(process.samples[last]) - programTime(process.samples[first]);
  return countedLoops(process)
    .filter(
      ({ last, iterations, loop }) =>
        last <= driving.first && iterations >= ESTABLISHED && depthOf(loop, process) === 0,
    )
    .filter((earlier) => secondsOf(earlier) >= secondsOf(driving) / 2)
    .flatMap((earlier) => {
      const isInside = stacksInside(earlier.loop, stacks);
      const kept = growthOver(process, -1, driving.last, isInside);
      if (Math.min(kept, lateGrowth(earlier, process, isInside)) < SMALLEST_GROWTH_TO_POINT_OUT) return [];
      const site = formatSite(earlier.loop);
      return `The earlier loop at ${site} left ${formatBytes(kept)} behind, and was taken to be set-up. To judge it, choose it as the step.`;
    });
}

function countedLoops({ phases: loops, samples }: RecordedProcess): CountedLoop[] {
  const byId = new Map(loops.map((loop) => [loop.id, loop]));
  const counted = new Map<number, CountedLoop>();
  const extend = (id: number, index: number, count: number | undefined) => {
    const loop = byId.get(id);
    if (!loop) return;
    if (!counted.has(id)) counted.set(id, { loop, first: index, last: index, counts: [], iterations: 0 });
    const entry = counted.get(id) as CountedLoop;
    while (entry.counts.length <= index - entry.first) entry.counts.push(entry.iterations);
    entry.iterations = Math.max(entry.iterations, count ?? 0);
    entry.counts[index - entry.first] = entry.iterations;
    entry.last = index;
  };
  samples.forEach(({ iterations, at: atLoop }, index) => {
    for (let at = 0; at < iterations.length; at += 2) extend(iterations[at] as number, index, iterations[at + 1]);
    if (atLoop !== null) extend(atLoop, index, undefined);
  });
  return [...counted.values()];
}

/** Of loops that run together: the outermost with enough iterations, and of several, where memory grows. */
function mostTelling(loops: CountedLoop[], process: RecordedProcess, stacks: StackTable): CountedLoop | undefined {
  const established = loops.filter(({ iterations }) => iterations >= ESTABLISHED);
  if (established.length === 0) return loops.toSorted((a, b) => b.iterations - a.iterations)[0];
  const depth = Math.min(...established.map(({ loop }) => depthOf(loop, process)));
  const outermost = established.filter(({ loop }) => depthOf(loop, process) === depth);
  if (outermost.length === 1) return outermost[0];
  const scored = outermost.map((loop) => ({
    loop,
    growth: lateGrowth(loop, process, stacksInside(loop.loop, stacks)),
  }));
  return scored.sort((a, b) => b.growth - a.growth || b.loop.iterations - a.loop.iterations)[0]?.loop;
}

/** The loop in a test under which memory grows most, or else the loop over the tests. */
function loopOfSuite(suite: CountedLoop, all: CountedLoop[], process: RecordedProcess, stacks: StackTable) {
  const hasManyTests = suite.iterations >= ESTABLISHED;
  const inTests = stacks.under(isTestFrame);
  const scored = all.flatMap((counted) => {
    if (counted === suite || counted.iterations < ESTABLISHED) return [];
    // A fixture's loop builds data on purpose.
    const isCounted = stacksInside(counted.loop, stacks, inTests);
    const growth = lateGrowth(counted, process, isCounted);
    // Among many tests some are sure to fill a local list, so there only what outlives its test counts.
    const kept = hasManyTests ? growthOver(process, -1, suite.last, isCounted) : growth;
    return isCounted.includes(1) ? [{ counted, growth: Math.min(growth, kept) }] : [];
  });
  const [best] = scored.sort((a, b) => b.growth - a.growth || b.counted.iterations - a.counted.iterations);
  return best && (!hasManyTests || best.growth >= SMALLEST_GROWTH_IN_A_TEST) ? best.counted : suite;
}

/** Marks the stacks that pass through the loop, of those that `among` marks. */
function stacksInside(loop: Loop, stacks: StackTable, among?: Uint8Array): Uint8Array {
  const isInside = stacks.under(({ file, line }) => line >= loop.line && line <= loop.endLine && file === loop.file);
  return among ? isInside.map((mark, stack) => mark & (among[stack] as number)) : isInside;
}

/** Over the second half of the loop. */
function lateGrowth({ first, last }: CountedLoop, process: RecordedProcess, isCounted: Uint8Array): number {
  return growthOver(process, Math.ceil((first + last) / 2) - 1, last, isCounted);
}

function growthOver({ changes }: RecordedProcess, after: number, last: number, isCounted: Uint8Array): number {
  return changes.growth(after, last, (stack) => isCounted[stack]);
}

/** How many of the other phases ran around it. */
function depthOf(loop: Loop, { samples }: RecordedProcess): number {
  return samples.find(({ at }) => at === loop.id)?.within.length ?? 0;
}
