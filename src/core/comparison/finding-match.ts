// Recognises a finding in another run, where lines have moved, libraries have changed and paths are another machine's.
import type { Finding } from "../model/report";
import type { Frame } from "../model/stacks";
import { baseName } from "../wording/units";

/** Where a line of the earlier run is now; null if it was deleted, undefined if that is not known. */
export type LineMap = (file: string, line: number) => number | null | undefined;

/** The same function reaches this. The same file, holder or rate does not, without another clue. */
const ENOUGH = 4;
const MOST_FINDINGS = 200;
const MOST_SITES = 20;

/** Pairs each earlier finding with at most one later one, the most alike first. */
export function matchFindings(before: Finding[], after: Finding[], lineMap?: LineMap): Map<Finding, Finding> {
  const candidates: { earlier: Finding; later: Finding; score: number }[] = [];
  const laterFindings = after.slice(0, MOST_FINDINGS);
  for (const earlier of before.slice(0, MOST_FINDINGS)) {
    for (const later of laterFindings) {
      const score = likeness(earlier, later, lineMap);
      if (score >= ENOUGH) candidates.push({ earlier, later, score });
    }
  }
  // A leak that goes on must not be paired with a one-off on its old line, and so be called fixed.
  const leaks = (candidate: (typeof candidates)[number]) =>
    Number(candidate.earlier.trend === "leak") + Number(candidate.later.trend === "leak");
  candidates.sort((a, b) => leaks(b) - leaks(a) || b.score - a.score);
  const pairs = new Map<Finding, Finding>();
  const taken = new Set<Finding>();
  for (const { earlier, later } of candidates) {
    if (pairs.has(earlier) || taken.has(later)) continue;
    pairs.set(earlier, later);
    taken.add(later);
  }
  // Two leaks can become one finding, when an edit or another engine puts them under one line.
  for (const { earlier, later, score } of candidates) {
    if (!pairs.has(earlier) && later.trend === "leak" && score >= 2 * ENOUGH && sharesSites(earlier, later)) {
      pairs.set(earlier, later);
    }
  }
  return pairs;
}

function likeness(before: Finding, after: Finding, lineMap?: LineMap): number {
  if (before.memory !== after.memory) return 0;
  // Growth that one engine puts on a line is, to the other, growth of the whole process.
  if (!before.traced || !after.traced) return before.traced === after.traced ? 2 * ENOUGH : ENOUGH;
  if (before.sites.length === 0 && after.sites.length === 0 && !before.userSite && !after.userSite) return ENOUGH;
  return (
    userSiteLikeness(before.userSite, after, lineMap) +
    librarySiteLikeness(before, after) +
    holderLikeness(before, after) +
    (hasSameRate(before, after) ? 2.5 : 0)
  );
}

function userSiteLikeness(before: Frame | null, { userSite: after, relatedSites }: Finding, lineMap?: LineMap): number {
  if (!before || !after) return 0;
  if (baseName(before.file) !== baseName(after.file)) return -1;
  const sameFunction = before.function === after.function || before.function === "" || after.function === "";
  const mapped = lineMap?.(before.file, before.line);
  if (mapped === after.line) return 12;
  // Of the lines that feed one holder, another may grow most this time.
  if (typeof mapped === "number") {
    return relatedSites.some(({ file, line }) => file === after.file && line === mapped) ? 2 * ENOUGH : -4;
  }
  if (!sameFunction) return 0.5;
  const distance = Math.abs(before.line - after.line);
  return ENOUGH + 0.4 / (1 + distance) + (distance === 0 ? 1.5 : 0);
}

function holderLikeness(before: Finding, after: Finding): number {
  if (before.holder?.kind !== "path" || after.holder?.kind !== "path") return 0;
  return before.heldBy === after.heldBy ? 3 : -2;
}

function librarySiteLikeness(before: Finding, after: Finding): number {
  const later = librarySites(after);
  let best = 0;
  for (const site of librarySites(before)) {
    for (const other of later) {
      if (libraryPath(site.file) !== libraryPath(other.file)) continue;
      const sameFunction = site.function !== "" && site.function === other.function;
      best = Math.max(best, site.line === other.line ? 4 : sameFunction ? 3 : 1);
    }
  }
  // Under different lines of the user's, one library line is two leaks.
  return before.userSite && after.userSite ? best * 0.6 : best > 1 ? best + 1 : best * 2.5;
}

function sharesSites(before: Finding, after: Finding): boolean {
  return librarySiteLikeness(before, after) > 0;
}

function librarySites(finding: Finding): Frame[] {
  return finding.sites.slice(0, MOST_SITES).filter((site) => !site.isUser);
}

/** `torch/serialization.py`, whatever the environment, the platform and the version of Python. */
function libraryPath(file: string): string {
  const path = file.replaceAll("\\", "/");
  return (
    /^.*\/(?:(?:site|dist)-packages|python\d\.\d+t?|Lib)\/(.*)$/.exec(path)?.[1] ?? path.split("/").slice(-2).join("/")
  );
}

function hasSameRate(before: Finding, after: Finding): boolean {
  const [earlier, later] = [before.bytesPerIteration, after.bytesPerIteration];
  return earlier !== null && later !== null && Math.abs(earlier - later) <= 0.1 * Math.max(earlier, later);
}
