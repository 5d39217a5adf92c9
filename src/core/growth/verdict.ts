import { hasSeparateDeviceMemory } from "../devices/placement";
import type { PhaseSummary } from "../model/phase";
import { FEWEST_STEPS } from "../model/phase";
import type { Finding, OutOfMemory, PhaseGrowth, Verdict } from "../model/report";
import type { Run } from "../model/run";
import { sum } from "../statistics";
import { describeCellsHealth, NO_CELL_YET } from "../wording/notebook";
import {
  describeDoubt,
  describeFailure,
  describeHealth,
  describeKept,
  describeLeaks,
  describeShortRun,
  type Span,
} from "../wording/summary";
import type { Conclusion } from "./folding";
import { sumGrowth } from "./rates";
import { LARGE } from "./sizes";
import { FEWEST_ITERATIONS, FEWEST_SECONDS, isImported, lengthOf, type Stretch, timeOf } from "./stretches";

export function judge(run: Run, conclusions: Conclusion[], phases: PhaseSummary[], main: Stretch | undefined) {
  const findings = conclusions.map(({ finding }) => finding);
  const [leak, doubt] = ["leak", "undecided"].map((trend) =>
    conclusions.find(({ finding }) => finding.trend === trend),
  );
  const spanOfFirst = ({ rises: [{ stretch }] }: Conclusion) => spanOf(stretch, phases);
  const headline = (verdict: Verdict, sentence: string, told?: Conclusion) => {
    // A large share that may be meant is named whatever the verdict, since only the user knows.
    const meant = conclusions.filter((each) => each !== told && ["kept", "undecided"].includes(each.finding.trend));
    const isLeftOver = ({ reason, bytes }: Finding) => Number(reason === "leftover" && bytes >= LARGE);
    const [largest] = meant
      .map(({ finding }) => finding)
      .sort((a, b) => isLeftOver(b) - isLeftOver(a) || b.bytes - a.bytes);
    const isLarge =
      largest &&
      largest.bytes >=
        Math.min(LARGE, sum(findings.map((each) => (each.reason === "import" ? 0 : Math.max(0, each.bytes)))) / 3);
    return { verdict, summary: isLarge ? `${sentence} ${describeKept(largest)}` : sentence };
  };

  if (leak)
    return headline(
      "leak",
      describeLeaks(
        findings.filter(({ trend }) => trend === "leak"),
        totalLeak(findings) as PhaseGrowth,
        spanOfFirst(leak),
      ),
    );
  if (run.exit?.failure) return headline("inconclusive", describeFailure(run.exit.failure));
  if (doubt) return headline("inconclusive", describeDoubt(doubt.finding, spanOfFirst(doubt)), doubt);
  if (run.notebook && !(main?.phase && main.isLongEnough)) {
    const runs = run.notebook.runs.filter(({ end }) => end !== null).length;
    return runs > 0 ? headline("no-leak", describeCellsHealth(runs)) : headline("inconclusive", NO_CELL_YET);
  }
  const span = main && spanOf(main, phases);
  if (!span || !(main.isLongEnough || enclosesManyIterations(main)))
    return headline("inconclusive", describeShortRun(span, { iterations: FEWEST_ITERATIONS, seconds: FEWEST_SECONDS }));
  return headline("no-leak", describeHealth(findings, span));
}

function spanOf(stretch: Stretch, phases: PhaseSummary[]): Span {
  const { id, process, phase, entry, points, isLongEnough } = stretch;
  const [length, isImport] = [lengthOf(stretch), isImported(process)];
  return {
    ...{ phase, entry, seconds: length, snapshots: points.length, isImport, engine: process.engine },
    iterations: phases.find((each) => each.id === id)?.iterations ?? 0,
    isSparse: phase !== null && !isImport && !isLongEnough && length >= 2 * FEWEST_ITERATIONS,
  };
}

/** An inner loop tells as much when it is too quick to be sampled: what it kept would show at the outer one's steps. */
function enclosesManyIterations(stretch: Stretch): boolean {
  const [steps, { samples }] = [lengthOf(stretch), stretch.process];
  const hasMany = (count: number, at: number) => at % 2 === 1 && count >= FEWEST_ITERATIONS * steps;
  const during = samples.slice(stretch.first, stretch.last + 1);
  return stretch.phase !== null && steps >= FEWEST_STEPS && during.some(({ iterations }) => iterations.some(hasMany));
}

/** Iterations of different phases do not add up, so the rate for each is that of the first leak's phase. */
export function totalLeak(findings: Finding[]): PhaseGrowth | null {
  const leaks = findings.filter(({ trend }) => trend === "leak");
  const { bytesPerIteration, blocksPerIteration } = sumGrowth(leaks.filter(({ phase }) => phase === leaks[0]?.phase));
  return leaks.length > 0 ? { ...sumGrowth(leaks), bytesPerIteration, blocksPerIteration } : null;
}

/** When the host of the largest leak runs out of memory, if what still grows at the end goes on as measured. */
export function outOfMemoryOf(run: Run, conclusions: Conclusion[]): OutOfMemory | null {
  const leaks = conclusions.filter(({ finding, rises: [{ stretch }], isOver }) => {
    const isElsewhere = finding.memory === "device" && hasSeparateDeviceMemory(stretch.process);
    return finding.trend === "leak" && !isOver && !isElsewhere;
  });
  const stretch = leaks[0]?.rises[0].stretch;
  const onHost = run.processes.filter(({ host }) => host === stretch?.process.host);
  const limit = onHost[0]?.memoryLimit;
  // A time that leaves out the largest leak would mislead.
  if (!stretch || !limit || leaks[0] !== conclusions[0]) return null;

  const taken = onHost.map(({ samples, endTime }) => {
    const sizes = samples.flatMap(({ resident }) =>
      resident ? (resident.anonymous ?? resident.total) - resident.own : [],
    );
    const hasLeft = (endTime ?? Infinity) < timeOf(stretch.process, stretch.first);
    return hasLeft ? 0 : sizes.reduce((most, bytes) => Math.max(most, bytes - (sizes[0] ?? 0)), 0);
  });
  const room = Math.max(0, limit.bytes - limit.usedBytes - sum(taken));
  const rises = leaks.flatMap((leak) => leak.rises);
  const here = rises.filter((rise) => onHost.includes(rise.stretch.process));
  const share = sum(here.map(({ bytes }) => bytes)) / sum(rises.map(({ bytes }) => bytes));
  const { bytesPerSecond, bytesPerIteration } = totalLeak(leaks.map(({ finding }) => finding)) as PhaseGrowth;
  return {
    limitBytes: limit.bytes,
    source: limit.source,
    seconds: bytesPerSecond ? room / (share * bytesPerSecond) : null,
    iterations: bytesPerIteration ? Math.floor(room / (share * bytesPerIteration)) : null,
  };
}
