// How a run came out, in one word that every front end leads with and takes its colour from.
import type { Report, Verdict } from "../model/report";
import type { Comparison } from "./changes";

/**
 * "died" of too little memory or a kill, "crashed" of another exception, or "failed" by its exit status alone.
 * Only "no-leak" and "fixed" are good news; "absent" is no leak in a run that was set up otherwise than the one that
 * leaked, and "unconfirmed" no leak in a run that might not have shown it.
 */
export type Outcome = Verdict | "died" | "crashed" | "failed" | "fixed" | "absent" | "unconfirmed";

/** A shell's way to say that Ctrl+C or SIGTERM ended a program, which is how a server is stopped. */
const STOPPED = [130, 143];

/** The exit status, where it tells of a failure. */
export function failureStatus({ run: { exit } }: Report): number | null {
  return exit?.code && !exit.cancelled && !STOPPED.includes(exit.code) ? exit.code : null;
}

export function outcomeOf(report: Report, comparison?: Comparison | null): Outcome {
  const { verdict, death, crash } = report;
  if (death) return "died";
  if (crash) return "crashed";
  if (verdict === "leak") return verdict;
  if (failureStatus(report) !== null) return "failed";
  if (verdict === "inconclusive") return verdict;
  // Growth that the user has since marked as expected is neither a fix nor an open question.
  const fates =
    comparison?.changes.filter(({ doubt }) => doubt?.code !== "other-program" && doubt?.code !== "expected") ?? [];
  if (fates.some(({ change }) => change === "unknown")) return "unconfirmed";
  if (fates.some(({ change }) => change === "absent")) return "absent";
  return fates.length > 0 ? "fixed" : verdict;
}
