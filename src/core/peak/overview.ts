// How high each process and the whole tree went, and how they ended.
import type { FlameNode } from "../model/charts";
import type { Fate } from "../model/ending";
import type { Peak } from "../model/peak";
import type { ProcessSummary } from "../model/processes";
import type { Verdict } from "../model/report";
import type { Run } from "../model/run";
import { sum } from "../statistics";
import { describeEnding } from "../wording/ending";
import { explainUntouchedPages, SNAPSHOT_PEAK_NOTE } from "../wording/peak";
import { crashOf, deathOf, failureOf, isMain, unrecordedEndOf } from "./crash";
import { deathDetailsOf, type GrowthFinding } from "./death";
import { highestTogether, type Level, levelsOf } from "./levels";
import { flameAt, sitesOf } from "./sites";

/** What a peak must hold besides imports to be worth a look. */
const NOTABLE_BYTES = 100 * 1024 ** 2;
const NOTABLE_UNTOUCHED_BYTES = 8 * 1024 ** 2;

const UNKNOWN: Fate = { peak: null, death: null, deathDetails: null, crash: null };

export interface PeakOverview {
  tree: Fate;
  processes: (ProcessSummary & Fate)[];
  notes: string[];
  flame(): FlameNode | null;
}

/** `resident` has the operating system's figures, for each process and for the tree. */
export function describePeaks(
  run: Run,
  resident: { processes: ProcessSummary[]; peakBytes: number },
  findings: GrowthFinding[],
): PeakOverview {
  const lives = resident.processes.map((summary) => {
    const { pid, host, endTime, peakBytes } = summary;
    const process = run.processes.findLast(
      (each) => each.pid === pid && each.host === host && each.startTime <= endTime,
    );
    if (!process) return { summary, fate: UNKNOWN, levels: null, endTime, isMain: false };
    const [levels, failure] = [levelsOf(run, process), failureOf(run, process)];
    const death = deathOf(run, process, failure);
    const fate: Fate = {
      peak: peakOf(levels ? [levels.highest] : [], peakBytes, death !== null),
      death,
      deathDetails: death && deathDetailsOf(run, process, failure, findings),
      crash: crashOf(run, process, failure),
    };
    return { summary, fate, levels, endTime, isMain: isMain(run, process) };
  });

  const traced = lives.flatMap(({ levels, endTime }) => (levels ? [{ levels, endTime }] : []));
  const highest = traced.length === 1 ? traced.map(({ levels }) => levels.highest) : highestTogether(traced);
  const main = lives.find(({ isMain }) => isMain)?.fate ?? { ...UNKNOWN, ...unrecordedEndOf(run) };
  const dead = main.death ? main : (lives.find(({ fate }) => fate.death)?.fate ?? main);
  const peak = peakOf(highest, resident.peakBytes, dead.death !== null);
  const stacks = () => highest.flatMap((level) => level.stacks());
  return {
    tree: { ...dead, peak, crash: dead.crash ?? main.crash },
    processes: lives.map(({ summary, fate }) => ({ ...summary, ...fate })),
    notes: peak ? notesOn(peak) : [],
    flame: () => peak && flameAt(stacks(), peak.bytes),
  };
}

function peakOf(levels: Level[], residentBytes: number, died: boolean): Peak | null {
  const [largest] = levels.toSorted((one, other) => other.bytes - one.bytes);
  const bytes = sum(levels.map((level) => level.bytes));
  if (!largest || bytes <= 0) return null;
  const sites = sitesOf(
    levels.flatMap((level) => level.stacks()),
    bytes,
  );
  const imported = sum(sites.map((site) => (site.isImport ? site.bytes : 0)));
  const method = levels.some((level) => level.method === "high-water-mark") ? "high-water-mark" : largest.method;
  const isNotable = died || bytes - imported >= NOTABLE_BYTES;
  return { bytes, time: largest.time, method, sites, residentBytes: residentBytes || null, isNotable };
}

function notesOn(peak: Peak): string[] {
  const { method, bytes, residentBytes, isNotable } = peak;
  const isUntouched = residentBytes !== null && bytes - residentBytes >= NOTABLE_UNTOUCHED_BYTES;
  return [
    ...(isNotable && method === "highest-snapshot" ? [SNAPSHOT_PEAK_NOTE] : []),
    ...(isUntouched ? [explainUntouchedPages(peak, residentBytes)] : []),
  ];
}

/** A death or a crash leads the verdict, and a run that was cut off so cannot show that nothing leaks. */
export function ledByEnding(judgement: { verdict: Verdict; summary: string }, fate: Fate): typeof judgement {
  const ending = describeEnding(fate);
  if (ending === null) return judgement;
  if (judgement.verdict === "leak") return { verdict: "leak", summary: `${ending} ${judgement.summary}` };
  return { verdict: "inconclusive", summary: ending };
}
