// What became of a leak, and of the peak, between two runs.
import type { Change, Doubt, FindingChange, PeakChange, PlainDoubt } from "../comparison/changes";
import type { Report } from "../model/report";
import { formatBytes, formatCount, formatDuration, formatQuantity, formatRate } from "./units";

export const OTHER_PROGRAMS = "These runs are of different programs, so their findings are not matched.";

/** Each follows "the later run" or "the earlier run". */
const DOUBTS: Record<PlainDoubt, string> = {
  "other-program": "is of another program",
  "other-arguments": "had other arguments",
  "other-configuration": "had another configuration",
  crashed: "crashed",
  died: "died",
  failed: "failed",
  "phase-not-reached": "did not reach the code that leaks",
  inconclusive: "is inconclusive",
  "largest-lines-only": "lists only its largest lines",
  "no-small-objects": "is memray's, which does not record small Python objects",
  "no-devices": "did not record devices",
  "no-native-memory": "did not trace native memory",
  "untraced-growth": "grows in memory that it could not trace",
  "still-growing": "still grows there",
  expected: "still grows there, marked as expected",
  "other-measure": "measured it in another way",
};

const COUNTED_AS: Record<Change, string> = {
  fixed: "fixed",
  absent: "absent",
  smaller: "smaller",
  unchanged: "unchanged",
  larger: "larger",
  new: "new",
  unknown: "that these runs cannot settle",
};

export function describeChange({ change, doubt, before, after }: Omit<FindingChange, "text">): string {
  if (before?.trend !== "leak") return doubt ? `may be new: the earlier run ${describeDoubt(doubt)}` : "new";
  const was = `was ${formatRate(before)}`;
  if (!doubt) return `${change}: ${was}`;
  if (doubt.code === "expected") return `now marked as expected: ${was}`;
  if (change === "absent") return `no leak with ${setUpOf(doubt)}: ${was}`;
  const lead = doubt.code === "other-measure" && after ? "still leaks" : "cannot tell";
  return `${lead}: ${was}, but the later run ${describeDoubt(doubt)}`;
}

export function describePeakChange({ change, beforeBytes, afterBytes }: Omit<PeakChange, "text">): string {
  const [before, after] = [formatBytes(beforeBytes), formatBytes(afterBytes)];
  if (change === "unchanged") return `The peak is about the same: ${after}, and ${before} before.`;
  return `The peak ${change === "smaller" ? "fell" : "rose"} from ${before} to ${after}.`;
}

export function summariseChanges(
  changes: FindingChange[],
  peak: PeakChange | null,
  before: Report,
  after: Report,
): string {
  const leaks = summariseLeaks(changes, before, after);
  const survives = before.death && !after.death && !after.crash && after.complete && "It no longer dies.";
  const isWorthTelling = before.peak?.isNotable || after.peak?.isNotable;
  return [leaks, survives, isWorthTelling && peak?.text].filter(Boolean).join(" ");
}

function summariseLeaks(changes: FindingChange[], before: Report, after: Report): string {
  const [first] = changes;
  if (!first) {
    const isSettled = before.verdict === "no-leak" && after.verdict === "no-leak";
    return isSettled ? "Neither run leaks." : "Neither run shows a leak.";
  }
  const isAlike = changes.every(({ change, doubt }) => change === first.change && doubt?.code === first.doubt?.code);
  const leaks = formatQuantity(changes.length, "leak");
  if (isAlike && before.leak && first.before?.trend === "leak") {
    const rate = formatRate(before.leak);
    if (first.change === "fixed") return `${leaks} fixed: was ${rate}.`;
    if (first.doubt?.code === "expected") return `${leaks} now marked as expected: was ${rate}.`;
    if (first.doubt && first.change === "absent") {
      return `No leak with ${setUpOf(first.doubt)}; the earlier run leaked ${rate}. Rerun that one to confirm a fix.`;
    }
    if (first.doubt && first.after?.trend !== "leak") {
      return `Not shown to be fixed: the later run ${describeDoubt(first.doubt)}.`;
    }
  }
  const parts = Object.entries(COUNTED_AS).flatMap(([kind, words]) => {
    const count = changes.filter(({ change }) => change === kind).length;
    return count > 0 ? [`${formatQuantity(count, "leak")} ${words}`] : [];
  });
  return `${parts.join(", ")}.`;
}

export function setUpOf(doubt: Doubt | null | undefined): string {
  return doubt?.code === "other-arguments" ? "these arguments" : "this configuration";
}

function describeDoubt(doubt: Doubt): string {
  if (doubt.code !== "fell-short") return DOUBTS[doubt.code];
  const { reached, wanted, unit } = doubt;
  if (unit === "seconds") return `lasted only ${formatDuration(reached)}, against ${formatDuration(wanted)}`;
  return `got through only ${formatCount(reached)} of ${formatQuantity(wanted, "iteration")}`;
}
