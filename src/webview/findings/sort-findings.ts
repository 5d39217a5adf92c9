import type { Finding, Trend } from "../../core/model/report";
import type { Sort } from "../view-state";
import { byteRate, findingName } from "../wording";

const TREND_ORDER: Trend[] = ["leak", "undecided", "kept", "bounded", "garbage", "one-off", "released"];

const COMPARE: Record<Sort["column"], (a: Finding, b: Finding) => number> = {
  line: (a, b) => findingName(a).localeCompare(findingName(b), "en", { numeric: true }),
  trend: (a, b) => TREND_ORDER.indexOf(a.trend) - TREND_ORDER.indexOf(b.trend),
  rate: (a, b) => (byteRate(a) ?? 0) - (byteRate(b) ?? 0),
  total: (a, b) => a.bytes - b.bytes,
};

/** Ties keep the report's order. */
export function sortFindings(findings: Finding[], sort: Sort | null): Finding[] {
  if (!sort) return findings;
  return findings.toSorted((a, b) => COMPARE[sort.column](a, b) * (sort.descending ? -1 : 1));
}

/** Figures sort largest first and words in order; a second press reverses that, and a third undoes it. */
export function nextSort(sort: Sort | null, column: Sort["column"]): Sort | null {
  const descending = column === "rate" || column === "total";
  if (sort?.column !== column) return { column, descending };
  return sort.descending === descending ? { column, descending: !descending } : null;
}
