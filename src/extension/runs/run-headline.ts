// A run in a few words, for the status bar, the progress notification and the list of runs.

import { failureOf, VERDICT_WORDS } from "../../core/comparison/variant-table";
import { formatRate } from "../../core/wording/units";
import type { AnalysedRun } from "../../protocol/language-server";

export type Outcome = "leak" | "fixed" | "no-leak" | "inconclusive" | "failed";

export interface Headline {
  outcome: Outcome;
  /** `leak, +28 B / iteration`. */
  text: string;
  /** One sentence. */
  summary: string;
}

export const OUTCOME_ICONS: Record<Outcome, { icon: string; color?: string }> = {
  leak: { icon: "warning", color: "leakline.leakForeground" },
  fixed: { icon: "pass-filled", color: "leakline.fixedForeground" },
  "no-leak": { icon: "pass", color: "leakline.fixedForeground" },
  inconclusive: { icon: "question" },
  failed: { icon: "error", color: "errorForeground" },
};

export function headlineOf({ analysis, error, baseline }: AnalysedRun): Headline {
  if (!analysis) return { outcome: "failed", text: "cannot be read", summary: error ?? "" };
  const { verdict, leak, summary } = analysis.report;
  if (verdict === "leak") return { outcome: "leak", text: leak ? `leak, ${formatRate(leak)}` : "leak", summary };
  const failure = failureOf(analysis.report);
  if (verdict === "inconclusive" && failure && failure !== "cancelled")
    return { outcome: "failed", text: failure, summary };
  if (verdict === "no-leak" && baseline?.comparison.changes.some(({ change }) => change === "fixed")) {
    return { outcome: "fixed", text: "fixed", summary: baseline.comparison.summary };
  }
  return { outcome: verdict, text: VERDICT_WORDS[verdict], summary };
}
