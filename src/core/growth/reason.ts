// From how memory moved, and what the heap and the source show, to what it is. docs/internals/analysis.md has the table.
import type { HolderEvidence } from "../holders/explain";
import type { Reason } from "../model/reason";
import { leftoverOf } from "../notebook/leftovers";
import type { Aftermath } from "./aftermath";
import { peakOf, type Rise, recentGain } from "./rises";
import { largestFall } from "./shape";
import { LARGE, MINOR, NOTABLE, SLIGHT } from "./sizes";
import { isImported, lengthOf } from "./stretches";

export interface Facts extends Aftermath {
  rise: Rise;
  evidence: HolderEvidence;
  /** What the process gained in all, imports aside. */
  gained: number;
  /** Nothing was counted, and it grew inside one call of a library, which returned by itself. */
  isLibrarysJob: boolean;
  /** Its phase's function is called straight from a line of the user's, as by `map`. */
  isMapped: boolean;
}

/** No warming cache gains a block on each of this many iterations. */
const MANY_ITERATIONS = 100;

export function reasonFor(facts: Facts): Reason {
  const { rise, evidence } = facts;
  const { cause, fit, stretch } = rise;
  if (cause.kind === "test-runner") return "bookkeeping";
  if (cause.kind === "import" && (fit.shape !== "steady" || facts.isOver || !stretch.phase)) return "import";
  if (evidence.trend === "garbage") return "garbage";
  return stretch.phase?.kind === "cell" ? reasonInCell(facts) : reasonByShape(facts);
}

/** One run of a cell is there to make something. More with each run is a leak, whatever other cells do with it. */
function reasonInCell(facts: Facts): Reason {
  const { rise, evidence } = facts;
  const { ledger, fit, stretch } = rise;
  if (fit.shape !== "steady" && ledger.gain(-1, stretch.process.samples.length - 1) < MINOR * peakOf(rise))
    return "freed";
  if (lengthOf(stretch) === 1 || (fit.shape === "level" && isOneStep(rise)))
    return leftoverOf(evidence.heldBy) ? "leftover" : "product";
  const use = evidence.use === "library" || evidence.use === "unknown" ? evidence.use : "unread";
  return reasonByShape({ ...facts, evidence: { ...evidence, use }, isOver: false, isFreed: false, isDrained: false });
}

function reasonByShape(facts: Facts): Reason {
  const { rise, evidence } = facts;
  const { fit, stretch } = rise;
  // A loop's product that was displayed, and then deleted.
  if (stretch.phase?.kind !== "cell" && leftoverOf(evidence.heldBy)?.kind === "output") return "leftover";
  if (fit.shape === "cycling") return rise.bytes < MINOR * peakOf(rise) && !risesAgain(rise) ? "freed" : "cycling";
  if ((facts.isFreed && !isHeldInVain(facts)) || (rise.bytes || rise.blocks) < 0) return "freed";
  const isInFlight = facts.isOver ? evidence.use === "library" : !evidence.isUsersContainer;
  if (facts.isDrained && (isInFlight || !evidence.holder)) return "freed";
  if (facts.isGivenBack && facts.isMapped && isUnheld(facts)) return "freed";
  // A comprehension is there to make its value.
  const isMade = stretch.phase?.kind === "comprehension" && (facts.isOver || (stretch.hasEnded && !evidence.holder));
  const isValue = isMade && evidence.use === "unknown";
  if (isValue || (evidence.use === "read" && (stretch.phase ? stretch.hasEnded : facts.isOver))) return "product";
  if (fit.shape === "level") return isOneStep(rise) ? "step" : "levelled";
  if (evidence.trend === "bounded") return "limited";
  if (rise.isReplacing) return "replacing";
  if (fit.shape === "steady") return reasonForSteady(facts);
  // What nothing reads, and nothing takes away, need not come evenly.
  const onlyGains = fit.shape === "uneven" && largestFall(rise.series.bytes) < MINOR * rise.bytes;
  if (onlyGains && stretch.isLongEnough && evidence.isUsersContainer && isUseless(facts) && recentGain(rise) >= LARGE)
    return "steady";
  if (facts.isOver) return !stretch.phase ? "levelled" : matters(rise.bytes, facts) ? "unexplained" : "slight";
  if (!matters(recentGain(rise), facts)) return recentGain(rise) < MINOR * rise.bytes ? "levelled" : "slight";
  return stretch.isLongEnough ? fit.shape : "too-few";
}

function reasonForSteady(facts: Facts): Reason {
  const { rise, evidence, isOver } = facts;
  const { stretch, fit, bytes } = rise;
  const orSlight = (reason: Reason) => (matters(bytes, facts) ? reason : "slight");
  // The results that a library gathers for its caller look just like a leak that ends with its job.
  if (facts.isGivenBack && (isUnheld(facts) || evidence.isLibrarysLocal)) return orSlight("unexplained");
  if (!stretch.isLongEnough)
    return stretch.phase && bytes >= LARGE && (!isOver || isUseless(facts)) ? "steady" : orSlight("too-few");
  if (isOver) {
    if (isUseless(facts) ? bytes >= SLIGHT : evidence.use === "library" && bytes >= LARGE) return "steady";
    return evidence.use === "looked-up" && stretch.entry !== null ? "levelled" : orSlight("unexplained");
  }
  if (facts.isLibrarysJob && !isUseless(facts)) return orSlight("unexplained");
  if (evidence.use === "unclear" && stretch.hasEnded) return orSlight("unexplained");
  if (evidence.use === "read" && stretch.phase && (stretch.phase.kind !== "calls" || evidence.isValue))
    return orSlight("unfinished");
  if (stretch.phase?.kind === "comprehension" && !evidence.holder && rise.cause.memory === "python")
    return orSlight("unfinished");
  if (isImported(stretch.process)) return "steady";
  // With no line of the user's, a little is a framework's own record of its latest jobs.
  if (rise.cause.userSite === null && !isUseless(facts)) return matters(bytes, facts) ? "steady" : "slight";

  const keepsBlocks = stretch.phase !== null && Math.round(fit.blockSlope) >= 1;
  const isUsersContainer = evidence.isUsersContainer && (isUseless(facts) || keepsBlocks);
  if (bytes >= SLIGHT || isUsersContainer || (keepsBlocks && lengthOf(stretch) >= MANY_ITERATIONS)) return "steady";
  return keepsBlocks && !stretch.hasEnded ? "too-few" : "slight";
}

const isUseless = ({ evidence }: Facts) => evidence.use === "unread" || evidence.use === "pinned";

/** For memory that was given back, as a lost reference never is. A library's `malloc` may leak until its object goes. */
function isUnheld({ rise, evidence: { holder }, isMapped }: Facts): boolean {
  return !holder || (holder.kind === "native" && (isMapped || rise.cause.memory === "python"));
}

/** A function's return frees what it gathered, but while it ran, that much was lost for nothing. */
function isHeldInVain({ rise, evidence, isRepeated, isConsumed }: Facts): boolean {
  const isLong = lengthOf(rise.stretch) >= MANY_ITERATIONS;
  const isInVain = evidence.use === "pinned" ? isLong || !isRepeated : evidence.use === "unread" && !isRepeated;
  return isInVain && !isConsumed && rise.fit.shape === "steady" && rise.bytes >= LARGE;
}

/** Whether growth that nothing explains keeps a run from being called free of leaks. */
function matters(bytes: number, { gained, rise }: Facts): boolean {
  return bytes >= LARGE || (bytes >= NOTABLE && bytes >= MINOR * gained) || isImported(rise.stretch.process);
}

function isOneStep({ series: { bytes } }: Rise): boolean {
  return bytes.some((level, at) => level - (bytes[at - 1] ?? 0) > Math.max(...bytes) / 2);
}

/** Whether it has risen to half of its peak more than once. */
function risesAgain(rise: Rise): boolean {
  const isHigh = rise.series.bytes.map((level) => level > peakOf(rise) / 2);
  return isHigh.filter((high, at) => high && !isHigh[at - 1]).length > 1;
}
