// What a run is compared with: its own cells before they were edited, or else an earlier run.
import type { Comparison } from "../../core/comparison/changes";
import { compareReports } from "../../core/comparison/comparison";
import { compareAcrossEdits } from "../../core/comparison/edits";
import type { Report } from "../../core/model/report";
import type { Site } from "../../core/model/stacks";
import { counterpartsOf } from "../../core/notebook/counterparts";
import type { AnalysedRun } from "../../protocol/language-server";
import { type LineMap, mapLines } from "../source/line-map";
import type { OpenRun } from "./open-run";

/** Early in a run every leak looks cured. */
const NOT_YET: Comparison = { summary: "The runs are compared when this one ends.", changes: [], peak: null };

export interface Past {
  baseline: NonNullable<AnalysedRun["baseline"]>;
  /** Where one of its lines is in the later source. */
  place(site: Site): Site;
}

export function pastOf(run: OpenRun, report: Report, earlier: OpenRun | undefined): Past | null {
  const superseded = report.notebook?.supersededLeaks ?? [];
  const past = superseded.length > 0 ? run : earlier;
  if (!past?.analysis) return null;
  const { runFile, analysis } = past;
  const counterparts = counterpartsOf(analysis.report, report);
  const maps = new Map<string, LineMap | null>();
  const moved = (file: string, line: number) => {
    if (!maps.has(file)) {
      const [before, after] = [past.recordedLines(file), run.recordedLines(counterparts.get(file) ?? file)];
      maps.set(file, before && after && mapLines(before, after));
    }
    return maps.get(file)?.find(line);
  };
  const lineMap = (file: string, line: number) => {
    const found = moved(file, line);
    return found && (found.deleted ? null : found.line);
  };
  const place = ({ file, line }: Site) => ({
    file: counterparts.get(file) ?? file,
    line: moved(file, line)?.line ?? line,
  });

  const acrossEdits = compareAcrossEdits(report, lineMap);
  if (acrossEdits) {
    const before = { ...analysis, report: { ...report, findings: superseded } };
    return { baseline: { runFile, analysis: before, comparison: acrossEdits }, place };
  }
  // A kernel is recorded for as long as its user works, and a cell that has not run enough is said to have not.
  const comparison = run.live && !report.notebook ? NOT_YET : compareReports(analysis.report, report, lineMap);
  return { baseline: { runFile, analysis, comparison }, place };
}
