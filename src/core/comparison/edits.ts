// What became of the leaks that a notebook had before its cells were edited, within one recording.
import type { Report } from "../model/report";
import type { Comparison } from "./changes";
import { compareReports } from "./comparison";
import type { LineMap } from "./finding-match";

/** Null where no edit has superseded a leak. */
export function compareAcrossEdits(report: Report, lineMap?: LineMap): Comparison | null {
  const earlier = report.notebook?.supersededLeaks ?? [];
  if (earlier.length === 0) return null;
  // Their cells have run enough since, and doubt about other growth is no doubt about theirs.
  const growing = report.findings.filter(({ trend }) => trend === "leak" || trend === "undecided");
  const judged: Report = { ...report, phases: [], peak: null, verdict: report.verdict === "leak" ? "leak" : "no-leak" };
  // Of several attempts at one leak, the last one tells.
  const latest = [...new Map(earlier.map((leak) => [`${leak.memory} ${leak.heldBy ?? leak.id}`, leak])).values()];
  const before: Report = { ...judged, verdict: "leak", findings: latest };
  return { ...compareReports(before, { ...judged, findings: growing }, lineMap), isAcrossEdits: true };
}
