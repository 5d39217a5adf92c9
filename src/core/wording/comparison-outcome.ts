import type { Comparison } from "../comparison/changes";
import { type Outcome, outcomeOf } from "../comparison/outcome";
import type { Report } from "../model/report";
import { setUpOf } from "./comparison";

const TITLES: Record<Exclude<Outcome, "absent">, string> = {
  leak: "Leak found",
  "no-leak": "No leak",
  inconclusive: "Not enough to tell",
  died: "Died",
  crashed: "Crashed",
  failed: "Failed",
  fixed: "Fixed",
  unconfirmed: "Fix not confirmed",
};

/** The heading of a run that has ended: `Leak found`, `No leak with these arguments`. */
export function outcomeTitle(report: Report, comparison?: Comparison | null): string {
  const outcome = outcomeOf(report, comparison);
  if (outcome !== "absent") return TITLES[outcome];
  const doubt = comparison?.changes.find(({ change }) => change === "absent")?.doubt;
  return doubt ? `No leak with ${setUpOf(doubt)}` : TITLES["no-leak"];
}
