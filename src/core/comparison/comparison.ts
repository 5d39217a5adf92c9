// What became of each leak between two runs. "Fixed" is claimed only where the later run could have shown the leak.
import type { Finding, Report } from "../model/report";
import { alignCells } from "../notebook/counterparts";
import { describeChange, describePeakChange, OTHER_PROGRAMS, summariseChanges } from "../wording/comparison";
import { mainPhaseOf } from "../wording/overview";
import type { Change, Comparison, Doubt, FindingChange, PeakChange } from "./changes";
import { doubtAboutAbsence, doubtAboutEnding, type Reach } from "./doubts";
import { type LineMap, matchFindings } from "./finding-match";
import { matchPhases, type PhasePair } from "./phase-match";
import { differenceInSetUp, isSameProgram } from "./same-program";

/** Two runs of one program differ by about this factor: containers grow in steps. Time is noisier than counts. */
const SAME_WITHIN = { iteration: 1.15, second: 1.5, peak: 1.1 };
/** What is left of a rate when a leak has been cured, at the most. */
const CURED_SHARE = 0.25;

interface Runs {
  before: Report;
  after: Report;
  /** Null where one of them is an import. */
  phases: PhasePair[] | null;
}

/** `before` is the baseline; `inTimeOrder` puts two runs that the user chose in that order. */
export function compareReports(before: Report, after: Report, lineMap?: LineMap): Comparison {
  const { aligned, original } = alignCells(before, after);
  const comparison = compareAligned(aligned, after, lineMap && ((file, line) => lineMap(original(file), line)));
  const asRecorded = (finding: Finding | null) => before.findings[aligned.findings.indexOf(finding as Finding)] ?? null;
  return { ...comparison, changes: comparison.changes.map((each) => ({ ...each, before: asRecorded(each.before) })) };
}

function compareAligned(before: Report, after: Report, lineMap?: LineMap): Comparison {
  if (!isSameProgram(before, after)) return unmatched(before, after);
  const lines = withUnchangedFiles(before, after, lineMap);
  const runs = { before, after, phases: before.run.command && after.run.command && matchPhases(before, after, lines) };
  const pairs = matchFindings(before.findings, after.findings, lines);
  const earlierOf = new Map([...pairs].map(([earlier, later]) => [later, earlier]));
  const old = leaksOf(before).map((leak) => fateOf(leak, pairs.get(leak) ?? null, runs));
  const fresh = leaksOf(after)
    .filter((leak) => !old.some((change) => change.after === leak))
    .map((leak) => {
      const doubt = doubtAboutAbsence(leak, before, reachOf(leak, "after", runs));
      return changeOf(doubt ? "unknown" : "new", earlierOf.get(leak) ?? null, leak, doubt);
    });
  const changes = [...old, ...fresh];
  const peak = peakChange(before, after);
  return { summary: summariseChanges(changes, peak, before, after), changes, loopsDiffer: loopsDiffer(runs), peak };
}

export function inTimeOrder<Item>(runs: Item[], reportOf: (run: Item) => Report): Item[] {
  return runs.toSorted((one, other) => reportOf(one).run.startedAt - reportOf(other).run.startedAt);
}

function unmatched(before: Report, after: Report): Comparison {
  const doubt: Doubt = { code: "other-program" };
  const changes = [
    ...leaksOf(before).map((leak) => changeOf("unknown", leak, null, doubt)),
    ...leaksOf(after).map((leak) => changeOf("unknown", null, leak, doubt)),
  ];
  return { summary: OTHER_PROGRAMS, changes, peak: null };
}

function fateOf(leak: Finding, later: Finding | null, runs: Runs): FindingChange {
  const { before, after } = runs;
  const rates = later && comparableRates(leak, later, runs);
  if (later?.trend === "leak") {
    if (!rates) return changeOf("unknown", leak, later, { code: "other-measure" });
    return changeOf(direction(rates.ratio, SAME_WITHIN[rates.per]), leak, later, null);
  }
  const doubt =
    doubtAboutEnding(before, after) ??
    (later && doubtAboutRemainder(later, rates?.ratio ?? later.bytes / leak.bytes)) ??
    doubtAboutAbsence(leak, after, reachOf(leak, "before", runs)) ??
    (leaksOf(after).some(({ traced }) => !traced) ? { code: "untraced-growth" as const } : null);
  if (doubt) return changeOf("unknown", leak, later, doubt);
  const setUp = differenceInSetUp(before, after);
  return changeOf(setUp ? "absent" : "fixed", leak, later, setUp);
}

/** The leak's line still has a finding, which is no leak, and grows `ratio` times as much. */
function doubtAboutRemainder({ trend, holder, expected }: Finding, ratio: number): Doubt | null {
  if (expected) return { code: "expected" };
  const hasEnd = holder?.ceiling || trend === "garbage" || trend === "released" || trend === "one-off";
  return trend === "undecided" || (!hasEnd && ratio > CURED_SHARE) ? { code: "still-growing" } : null;
}

/** `leaking` is the run that shows the leak. */
function reachOf(leak: Finding, leaking: "before" | "after", runs: Runs): Reach | null {
  if (!runs.phases) return null;
  const other = leaking === "before" ? "after" : "before";
  const pair = runs.phases.find((each) => each[leaking].ids.includes(leak.phase ?? ""));
  if (!pair) return { wanted: runs[leaking].run.seconds, reached: runs[other].run.seconds, unit: "seconds" };
  const reached = pair[other].ids.length > 0 ? pair[other].iterations : null;
  return { wanted: pair[leaking].iterations, reached, unit: "iterations" };
}

function comparableRates(leak: Finding, later: Finding, { before, after, phases }: Runs) {
  const pair = phases?.find((each) => each.before.ids.includes(leak.phase ?? ""));
  const isSamePhase = !pair || pair.after.ids.includes(later.phase ?? "");
  if (isSamePhase && leak.bytesPerIteration !== null && later.bytesPerIteration !== null) {
    return { per: "iteration", ratio: later.bytesPerIteration / leak.bytesPerIteration } as const;
  }
  // The engines slow a program by very different amounts, and its growth per second with it.
  if (leak.bytesPerSecond !== null && later.bytesPerSecond !== null && before.engine === after.engine) {
    return { per: "second", ratio: later.bytesPerSecond / leak.bytesPerSecond } as const;
  }
  return null;
}

function loopsDiffer({ before, after, phases }: Runs): boolean {
  const [earlier, later] = [mainPhaseOf(before), mainPhaseOf(after)];
  if (!phases || !earlier || !later) return false;
  return !phases.some((pair) => pair.before.ids.includes(earlier.id) && pair.after.ids.includes(later.id));
}

/** The engines see different memory, and a run that crashed may never have come to its peak. */
function peakChange(before: Report, after: Report): PeakChange | null {
  const crashed = [before, after].some(({ crash, death }) => crash && !death);
  if (!before.peak || !after.peak || before.engine !== after.engine || crashed) return null;
  const [beforeBytes, afterBytes] = [before.peak.bytes, after.peak.bytes];
  const change = { change: direction(afterBytes / beforeBytes, SAME_WITHIN.peak), beforeBytes, afterBytes };
  return { ...change, text: describePeakChange(change) };
}

function direction(ratio: number, tolerance: number): PeakChange["change"] {
  return ratio < 1 / tolerance ? "smaller" : ratio > tolerance ? "larger" : "unchanged";
}

function changeOf(change: Change, before: Finding | null, after: Finding | null, doubt: Doubt | null): FindingChange {
  return { change, doubt, before, after, text: describeChange({ change, doubt, before, after }) };
}

/** In a file with the same checksum in both runs, every line is where it was. */
function withUnchangedFiles(before: Report, after: Report, lineMap?: LineMap): LineMap {
  const later = new Map(after.run.userFiles.map(({ path, checksum }) => [path, checksum]));
  const same = before.run.userFiles.filter(({ path, checksum }) => checksum !== null && later.get(path) === checksum);
  const unchanged = new Set(same.map(({ path }) => path));
  return (file, line) => (unchanged.has(file) ? line : lineMap?.(file, line));
}

function leaksOf({ findings }: Report): Finding[] {
  return findings.filter(({ trend }) => trend === "leak");
}
