// How a run came out, in one word that every front end leads with and takes its colour from.
import type { Report, Verdict } from "../model/report";
import type { Comparison } from "./changes";

/**
 * "died" of too little memory or a kill, "crashed" of another exception, or "failed" by its exit status alone.
 * Only "no-leak" and "fixed" are good news; "absent" is no leak in a run that was set up otherwise than the one that
 * leaked, and "unconfirmed" no leak in a run that might not have shown it.
 */
export type Outcome = Verdict | "died" | "crashed" | "failed" | "fixed" | "absent" | "unconfirmed";

export function outcomeOf(report: Report, comparison?: Comparison | null): Outcome {
  const { verdict, run } = report;
  if (verdict === "leak") return verdict;
  if (run.exit && !run.exit.cancelled && run.exit.code !== 0) return "failed";
  if (verdict === "inconclusive") return verdict;
  const fates = comparison?.changes.filter(({ doubt }) => doubt?.code !== "other-program") ?? [];
  if (fates.some(({ change }) => change === "unknown")) return "unconfirmed";
  if (fates.some(({ change }) => change === "absent")) return "absent";
  return fates.length > 0 ? "fixed" : verdict;
}
