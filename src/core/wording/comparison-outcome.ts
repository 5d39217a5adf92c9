import type { Comparison } from "../comparison/changes";
import { failureStatus, outcomeOf } from "../comparison/outcome";
import type { Report } from "../model/report";
import { setUpOf } from "./comparison";
import { endingTitle } from "./ending";

const TITLES = {
  leak: "Leak found",
  "no-leak": "No leak",
  inconclusive: "Not enough to tell",
  fixed: "Fixed",
  unconfirmed: "Fix not confirmed",
};

/** The heading of a run that has ended: `Leak found`, `Crashed with NameError`, `No leak with these arguments`. */
export function outcomeTitle(report: Report, comparison?: Comparison | null): string {
  const outcome = outcomeOf(report, comparison);
  switch (outcome) {
    case "died":
    case "crashed":
      return endingTitle(report) ?? "Crashed";
    case "failed":
      return `Ended with exit status ${failureStatus(report)}`;
    case "absent":
      return `No leak with ${setUpOf(comparison?.changes.find(({ change }) => change === "absent")?.doubt)}`;
    default:
      return TITLES[outcome];
  }
}
