// What became of each leak between two runs. "Fixed" is claimed only where the later run could have shown the leak.
import { SMALLEST_RISE } from "../growth/shape";
import type { Finding, Growth, Report } from "../model/report";
import { baseName, formatQuantity, formatRate } from "../wording/units";
import { type LineMap, matchFindings } from "./finding-match";

export type { LineMap };
export type Change = "fixed" | "smaller" | "unchanged" | "larger" | "new" | "unknown";

/** One leak before and after. "unknown" means that the two runs cannot tell, and `text` says why. */
export interface FindingChange {
  change: Change;
  before: Finding | null;
  after: Finding | null;
  /** For people: `fixed: was +56 B / iteration`. */
  text: string;
}

export interface Comparison {
  summary: string;
  changes: FindingChange[];
}

/** Two runs of one program differ by about this much: containers grow in steps. Time is noisier than iterations. */
const SAME_RATE_WITHIN = { iteration: 1.15, second: 1.5 };
/** Some times the smallest rise that counts as growth, since the warm-up is not judged. */
const SURELY_SEEN_BYTES = 4 * SMALLEST_RISE;

export function compareReports(before: Report, after: Report, lineMap?: LineMap): Comparison {
  const related = areRelated(before, after);
  const lines = withUnchangedFiles(before, after, lineMap);
  const pairs = related ? matchFindings(before.findings, after.findings, lines) : new Map<Finding, Finding>();
  const changes: FindingChange[] = [];
  for (const earlier of before.findings.filter(isLeak)) {
    const later = pairs.get(earlier) ?? null;
    const doubt = related ? reasonToDoubtCure(earlier, later, before, after) : "the later run is of another program";
    changes.push(later && isLeak(later) ? changeInRate(earlier, later, before, after) : cure(earlier, later, doubt));
  }
  const accountedFor = new Set(changes.map((change) => change.after));
  const earlierOf = new Map([...pairs].map(([earlier, later]) => [later, earlier]));
  for (const later of after.findings.filter((finding) => isLeak(finding) && !accountedFor.has(finding))) {
    const doubt = related ? reasonToDoubtAbsence(later, before, "earlier") : "the earlier run is of another program";
    const outcome = doubt ? { change: "unknown" as const, text: `may be new: ${doubt}` } : NEW;
    changes.push({ ...outcome, before: earlierOf.get(later) ?? null, after: later });
  }
  return { summary: summarise(changes, before, after, related), changes };
}

const NEW = { change: "new", text: "new" } as const;

/** In a file with the same checksum in both runs, every line is where it was. */
function withUnchangedFiles(before: Report, after: Report, lineMap?: LineMap): LineMap {
  const later = new Map(after.run.userFiles.map(({ path, checksum }) => [path, checksum]));
  const same = before.run.userFiles.filter(({ path, checksum }) => checksum !== null && later.get(path) === checksum);
  const unchanged = new Set(same.map(({ path }) => path));
  return (file, line) => (unchanged.has(file) ? line : lineMap?.(file, line));
}

function isLeak(finding: Finding): boolean {
  return finding.trend === "leak";
}

function cure(before: Finding, after: Finding | null, doubt: string | null): FindingChange {
  const was = `was ${formatRate(before)}`;
  if (doubt) return { change: "unknown", before, after, text: `cannot tell: ${was}, but ${doubt}` };
  return { change: "fixed", before, after, text: `fixed: ${was}` };
}

function changeInRate(before: Finding, after: Finding, earlier: Report, later: Report): FindingChange {
  const was = `was ${formatRate(before)}`;
  const rates = comparableRates(before, after, earlier, later);
  if (!rates) {
    return { change: "unknown", before, after, text: `still leaks: ${was}, which was measured in another way` };
  }
  const ratio = rates.after / rates.before;
  const tolerance = SAME_RATE_WITHIN[rates.per];
  if (ratio < 1 / tolerance) return { change: "smaller", before, after, text: `smaller: ${was}` };
  if (ratio > tolerance) return { change: "larger", before, after, text: `larger: ${was}` };
  return { change: "unchanged", before, after, text: `unchanged: ${was}` };
}

function comparableRates(before: Growth, after: Growth, earlier: Report, later: Report) {
  if (before.bytesPerIteration !== null && after.bytesPerIteration !== null) {
    return { per: "iteration", before: before.bytesPerIteration, after: after.bytesPerIteration } as const;
  }
  // The engines slow a program by very different amounts, and its growth per second with it.
  if (before.bytesPerSecond !== null && after.bytesPerSecond !== null && earlier.engine === later.engine) {
    return { per: "second", before: before.bytesPerSecond, after: after.bytesPerSecond } as const;
  }
  return null;
}

function reasonToDoubtCure(leak: Finding, later: Finding | null, before: Report, after: Report): string | null {
  const blind = reasonToDoubtAbsence(leak, after, "later");
  if (blind) return blind;
  const rates =
    later && !later.holder?.ceiling && later.trend !== "garbage" && comparableRates(leak, later, before, after);
  if (rates && rates.after > rates.before / 4) return "it was still growing when the later run ended";
  const { exit } = after.run;
  const failedAnew = exit && !exit.cancelled && exit.code !== 0 && exit.code !== before.run.exit?.code;
  if (failedAnew && !ranAsFar(before, after)) return "the later run failed part of the way through";
  if (before.loop && !after.loop && after.run.seconds < before.run.seconds / 2) {
    return "the later run did not reach the loop";
  }
  if (after.run.exit === null && after.run.command !== null && !ranAsFar(before, after)) {
    return "the later run has not got as far";
  }
  const expected = (leak.bytesPerIteration ?? Number.NaN) * (after.loop?.iterations ?? Number.NaN);
  if (expected < SURELY_SEEN_BYTES && !ranAsFar(before, after)) return "the later run is too short to show it";
  const unplaced = after.findings.some((finding) => isLeak(finding) && !finding.traced);
  return unplaced ? "memory still grows where the later run could not trace it" : null;
}

function ranAsFar(before: Report, after: Report): boolean {
  if (before.loop && after.loop) return after.loop.iterations >= 0.9 * before.loop.iterations;
  return after.run.seconds >= 0.9 * before.run.seconds;
}

/** Why a run that does not show this leak may have had it all the same. */
function reasonToDoubtAbsence(leak: Finding, run: Report, which: "earlier" | "later"): string | null {
  if (run.verdict === "inconclusive") return `the ${which} run is inconclusive`;
  const { engine } = run;
  if (engine.startsWith("imported") && engine.endsWith("text")) return `the ${which} run lists only its largest lines`;
  if (leak.memory === "python" && engine.includes("memray")) return "memray does not record small Python objects";
  if (leak.memory === "device" && engine.startsWith("imported")) return `the ${which} run did not record devices`;
  if (leak.memory === "native" && leak.traced && engine.includes("tracemalloc")) {
    return `the ${which} run did not trace native memory`;
  }
  return null;
}

/** Whether both are runs of one program, perhaps from another checkout, machine or library version. */
function areRelated(before: Report, after: Report): boolean {
  const [earlier, later] = [before.run.command, after.run.command];
  if (earlier?.script && later?.script && baseName(earlier.script) === baseName(later.script)) {
    return earlier.script === later.script || sharesCode(before, after);
  }
  if (earlier && later) {
    const sameModule = earlier.module !== null && earlier.module === later.module;
    const noUserCode = before.run.userFiles.length === 0 && after.run.userFiles.length === 0;
    return sameModule ? noUserCode || runsTheLeakingFiles(before, after) : sharesLeak(before, after);
  }
  return sharesLeak(before, after) || (userFileNames(before).size > 0 && runsTheLeakingFiles(before, after));
}

/** Two scripts called `main.py` in different folders need more in common than that. */
function sharesCode(before: Report, after: Report): boolean {
  const packages = Object.keys(before.run.packages);
  const sharesPackages = packages.length === 0 || packages.some((name) => name in after.run.packages);
  return sharesLeak(before, after) || (sharesPackages && runsTheLeakingFiles(before, after));
}

function sharesLeak(before: Report, after: Report): boolean {
  const placed = (report: Report) => report.findings.filter((finding) => isLeak(finding) && finding.traced);
  return matchFindings(placed(before), placed(after)).size > 0;
}

/** `-m pytest` on other tests is another program. */
function runsTheLeakingFiles(before: Report, after: Report): boolean {
  const later = userFileNames(after);
  const leaking = before.findings.flatMap((finding) => (isLeak(finding) && finding.userSite ? [finding.userSite] : []));
  const wanted = leaking.length > 0 ? leaking.map((site) => baseName(site.file)) : [...userFileNames(before)];
  return wanted.some((name) => later.has(name));
}

function userFileNames(report: Report): Set<string> {
  return new Set(report.run.userFiles.map((file) => baseName(file.path)));
}

const CHANGE_WORDS: [Change, string][] = [
  ["fixed", "fixed"],
  ["smaller", "smaller"],
  ["unchanged", "unchanged"],
  ["larger", "larger"],
  ["new", "new"],
  ["unknown", "that these runs cannot settle"],
];

function summarise(changes: FindingChange[], before: Report, after: Report, related: boolean): string {
  if (!related) return "These runs are of different programs, so their findings are not matched.";
  if (changes.length === 0) {
    const settled = before.verdict === "no-leak" && after.verdict === "no-leak";
    return settled ? "Neither run leaks." : "Neither run shows a leak, but at least one is inconclusive.";
  }
  const parts = CHANGE_WORDS.flatMap(([change, words]) => {
    const count = changes.filter((entry) => entry.change === change).length;
    return count > 0 ? [`${formatQuantity(count, "leak")} ${words}`] : [];
  });
  const allFixed = before.leak && changes.every((entry) => entry.change === "fixed");
  return allFixed && before.leak ? `${parts.join(", ")}: was ${formatRate(before.leak)}.` : `${parts.join(", ")}.`;
}
