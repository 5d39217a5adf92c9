// A run in a few words, for the editor's status bar, its progress notification and its list of runs.
import type { Comparison } from "../comparison/changes";
import { type Outcome, outcomeOf } from "../comparison/outcome";
import type { Report } from "../model/report";
import { outcomeTitle } from "./comparison-outcome";
import { endingTitle } from "./ending";
import { formatBytes, formatQuantity, formatRate, formatSite } from "./units";

export interface Headline {
  outcome: Outcome;
  /** `leak, +28 B / iteration`, `died of MemoryError at job.py:13`. */
  text: string;
  /** A sentence or two. */
  summary: string;
}

export function headlineOf(report: Report, comparison?: Comparison | null): Headline {
  const outcome = outcomeOf(report, comparison);
  const ending = endingOf(report);
  if (ending) return { outcome, text: ending, summary: report.summary };
  const lead = report.leak && outcome === "leak" ? leakOf(report) : inLowerCase(outcomeTitle(report, comparison));
  return {
    outcome,
    text: [lead, peakOf(report, comparison)].filter(Boolean).join(" · "),
    summary: [report.summary, comparison?.summary].filter(Boolean).join(" "),
  };
}

export function unreadableHeadline(reason: string): Headline {
  return { outcome: "failed", text: "cannot be read", summary: reason };
}

/** Of a run that is still going on. */
export function progressOf(report: Report, { isIdle = false, isAttached = false }): string {
  const parts = [
    isIdle && (isAttached ? "idle; give it some work" : "waiting; if it asks for input, type in the terminal"),
    report.loop && formatQuantity(report.loop.iterations, report.leak?.per ?? "iteration"),
    report.verdict === "leak" && `${leakOf(report)} so far`,
  ];
  const progress = parts.filter(Boolean).join(" · ") || "running";
  return isAttached ? `${progress} · Cancel detaches, and leaves it running` : progress;
}

/** `Died of MemoryError` as it reads after a colon, or after a line of code. */
export function inLowerCase(title: string): string {
  return title.charAt(0).toLowerCase() + title.slice(1);
}

function leakOf({ leak }: Report): string {
  return leak ? `leak, ${formatRate(leak)}` : "leak";
}

function endingOf(report: Report): string | null {
  const title = endingTitle(report);
  if (!title) return null;
  // Nothing says where a killed program stood.
  if (report.death === "killed") return [inLowerCase(title), peakOf(report)].filter(Boolean).join(" · ");
  const site = (report.deathDetails ?? report.crash)?.site;
  return inLowerCase(title) + (site ? ` at ${formatSite(site)}` : "");
}

/** A leak's peak is only where the run happened to end, and a small one is of no interest. */
function peakOf({ peak, verdict, death }: Report, comparison?: Comparison | null): string | null {
  const change = comparison?.peak;
  if (verdict === "leak" && !death) return null;
  if (change && change.change !== "unchanged" && comparison.changes.length === 0) {
    return `peak ${formatBytes(change.beforeBytes)} → ${formatBytes(change.afterBytes)}`;
  }
  return peak?.isNotable ? `peak ${formatBytes(peak.bytes)}` : null;
}
