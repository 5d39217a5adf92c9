// Recognises a phase in another run, since only counts of the same loop or handler can be compared.
import { groupBy } from "../group-by";
import type { PhaseSummary } from "../model/phase";
import type { Report } from "../model/report";
import { sum } from "../statistics";
import { baseName } from "../wording/units";
import type { LineMap } from "./finding-match";

/** A loop or handler with all its entries, which a report lists apart. */
interface Place extends Pick<PhaseSummary, "kind" | "site" | "function"> {
  ids: string[];
  iterations: number;
  /** Among the places of its function, by line. */
  rank: number;
}

/** One counted phase in both runs. A run that never reached it has no ids. */
export interface PhasePair {
  before: Pick<Place, "ids" | "iterations">;
  after: Pick<Place, "ids" | "iterations">;
}

const NEVER_REACHED = { ids: [], iterations: 0 };

export function matchPhases(before: Report, after: Report, lineMap: LineMap): PhasePair[] {
  const [earlier, later] = [placesOf(before), placesOf(after)];
  const candidates = earlier
    .flatMap((one) => later.map((other) => ({ one, other, score: likeness(one, other, lineMap) })))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const unpaired = { earlier: new Set(earlier), later: new Set(later) };
  const pairs: PhasePair[] = [];
  for (const { one, other } of candidates) {
    if (!unpaired.earlier.has(one) || !unpaired.later.delete(other)) continue;
    unpaired.earlier.delete(one);
    pairs.push({ before: one, after: other });
  }
  return [
    ...pairs,
    ...[...unpaired.earlier].map((place) => ({ before: place, after: NEVER_REACHED })),
    ...[...unpaired.later].map((place) => ({ before: NEVER_REACHED, after: place })),
  ];
}

function placesOf({ phases }: Report): Place[] {
  const counted = phases.filter(({ iterations }) => iterations !== null);
  const places = groupBy(counted, ({ kind, site }) => `${kind} ${site?.line} ${site?.file}`).map((entries) => {
    const iterations = sum(entries.map((entry) => entry.iterations ?? 0));
    return { ...entries[0], ids: entries.map(({ id }) => id), iterations };
  });
  places.sort((a, b) => (a.site?.line ?? 0) - (b.site?.line ?? 0));
  return groupBy(places, (place) => `${place.function} ${place.site?.file}`).flatMap((ofFunction) =>
    ofFunction.map((place, rank) => ({ ...place, rank })),
  );
}

/** Zero for two that cannot be one. */
function likeness(before: Place, after: Place, lineMap: LineMap): number {
  if (before.kind === "tests" || after.kind === "tests") return Number(before.kind === after.kind);
  if (!before.site || !after.site || baseName(before.site.file) !== baseName(after.site.file)) return 0;
  const isSameFunction = before.function === after.function;
  if (before.kind === "calls" || after.kind === "calls") {
    return before.kind === after.kind && isSameFunction ? 1 + closeness(before, after) : 0;
  }
  const mapped = lineMap(before.site.file, before.site.line);
  if (typeof mapped === "number") return mapped === after.site.line ? 10 : 0;
  const isSameCount = before.iterations === after.iterations;
  if (!isSameFunction && !isSameCount) return 0;
  return (
    2 * Number(isSameCount) + Number(isSameFunction) + Number(before.rank === after.rank) + closeness(before, after)
  );
}

function closeness(before: Place, after: Place): number {
  return 1 / (2 + Math.abs((before.site?.line ?? 0) - (after.site?.line ?? 0)));
}
