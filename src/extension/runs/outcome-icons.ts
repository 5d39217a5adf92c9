// The icon of each outcome, in the status bar and the list of runs. Only good news is green.
import type { Outcome } from "../../core/comparison/outcome";

export const OUTCOME_ICONS: Record<Outcome, { icon: string; color?: string }> = {
  died: { icon: "flame", color: "errorForeground" },
  crashed: { icon: "error", color: "errorForeground" },
  failed: { icon: "error", color: "errorForeground" },
  leak: { icon: "warning", color: "leakline.leakForeground" },
  inconclusive: { icon: "question" },
  unconfirmed: { icon: "question" },
  absent: { icon: "info" },
  fixed: { icon: "pass-filled", color: "leakline.fixedForeground" },
  "no-leak": { icon: "pass", color: "leakline.fixedForeground" },
};

export const OUTCOMES = Object.keys(OUTCOME_ICONS) as Outcome[];
