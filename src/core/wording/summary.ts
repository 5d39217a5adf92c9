// The verdict in a sentence or two.
import type { Phase } from "../model/phase";
import type { Finding, PhaseGrowth } from "../model/report";
import { leftoverOf } from "../notebook/leftovers";
import { containerOf, mainSiteOf } from "./finding-names";
import { nameCalls, nameIteration, namePhase } from "./growth";
import { nameCell, nameLeftover } from "./notebook";
import { formatCount, formatDuration, formatGain, formatQuantity, formatRate, formatSite } from "./units";

/** How much of a phase, or of time, was seen. */
export interface Span {
  phase: Phase | null;
  entry: number | null;
  iterations: number;
  seconds: number;
  snapshots: number;
  isImport: boolean;
  engine: string;
  /** It went round often enough, and was sampled too seldom. */
  isSparse: boolean;
}

export function describeLeaks(leaks: Finding[], total: PhaseGrowth, { phase, entry }: Span): string {
  const [largest] = leaks as [Finding];
  const calls = nameCalls(largest);
  const rate = formatRate(total, nameIteration(phase))
    .slice(1)
    .replace(/ \/ s$/, " per second")
    .replace(" / ", " per ");
  const isOnePlace = leaks.every((leak) => placeOf(leak) === placeOf(largest));
  const when = entry === null ? "" : `, in entry ${entry} to the ${namePhase(phase, null)}`;
  return `Memory leaks by ${rate}${isOnePlace ? " " : ", the most "}${placeOf(largest)}${calls ? ` (${calls})` : ""}${when}.`;
}

export function describeDoubt(finding: Finding, span: Span): string {
  const growth = `Memory grew by ${formatGain(finding)} ${placeOf(finding)}${holderOf(finding)}`;
  if (finding.reason === "unfinished")
    return `${growth}, and later code would read it; let the loop end to settle whether it is a leak.`;
  if (finding.reason === "unexplained")
    return `${growth}, and nothing shows whether the program needs it; if it does, mark the line with "# leakline: expected".`;
  if (finding.reason === "too-few" && span.isSparse) return `${growth}, but ${describeSparse(span)}`;
  if (finding.reason === "too-few")
    return `${growth} in ${lengthOf(span)}; a few more should settle whether it is a leak.`;
  const how = finding.reason === "slowing" ? "ever more slowly" : "unevenly";
  return `${growth}, ${how}, and has not stopped; a run three times as long should settle whether it is a leak.`;
}

export function describeKept(finding: Finding): string {
  const leftover = finding.reason === "leftover" && leftoverOf(finding.heldBy);
  if (leftover) return `${formatGain(finding)} ${placeOf(finding)} is held only by ${nameLeftover(leftover)}.`;
  const what = `${formatGain(finding)} ${placeOf(finding)}${holderOf(finding)}${finding.heldBy ? "," : ""}`;
  if (finding.trend === "undecided") return `Another ${what} is undecided.`;
  return finding.expected ? `${what} is marked as expected.` : `${what} is kept for later code to use.`;
}

export function describeHealth(findings: Finding[], span: Span): string {
  const grewHarmlessly = findings.some(({ trend }) => trend === "bounded" || trend === "garbage");
  const keeps = findings.some(({ trend }) => trend === "kept");
  const why = keeps ? "" : grewHarmlessly ? ": what grew is bounded or gets freed" : ": nothing keeps growing";
  return `No leak in ${lengthOf(span)}${why}.`;
}

export function describeFailure(cause: string): string {
  return `The recording failed before the program ended (${cause}), so there is no verdict; record it again.`;
}

export function describeShortRun(span: Span | undefined, fewest: { iterations: number; seconds: number }): string {
  if (span?.isImport)
    return `${formatQuantity(span.snapshots, "snapshot")} cannot show a trend; three or more would settle it.`;
  if (!span?.snapshots)
    return "Nothing has been recorded, so there is no verdict; let the program run for a few seconds.";
  const { phase, iterations } = span;
  if (!phase)
    return `The run is too short to tell; let it work for at least ${formatCount(3 * fewest.seconds)} seconds after its start-up, or repeat the suspect code in a loop.`;
  if (span.isSparse) return describeSparse(span);
  return `${lengthOf(span)} are too few to tell; run at least ${formatCount(Math.max(2 * fewest.iterations, 3 * iterations))}.`;
}

function describeSparse(span: Span): string {
  const cure =
    span.engine === "tracemalloc" ? "use the tracer engine, whose snapshots are quick" : "name it with --step";
  return `${lengthOf(span)} had only ${formatQuantity(span.snapshots, "snapshot")}, too few to tell; let it run longer, or ${cure}.`;
}

function lengthOf({ phase, iterations, seconds, snapshots, isImport }: Span): string {
  if (!phase) return isImport ? formatQuantity(snapshots, "snapshot") : formatDuration(seconds);
  if (phase.kind === "calls") return `${formatQuantity(iterations, "call")} of ${phase.function}`;
  if (phase.kind === "cell") return `${formatQuantity(iterations, "run")} of ${nameCell(phase)}`;
  if (phase.kind === "tests") return formatQuantity(iterations, "test");
  return `${formatQuantity(iterations, "iteration")}${phase.file ? ` of ${formatSite(phase)}` : ""}`;
}

function placeOf(finding: Finding): string {
  const site = mainSiteOf(finding);
  if (site) return `at ${formatSite(site)}`;
  return finding.traced ? "on threads that run no Python code" : "in native memory that could not be traced to a line";
}

const holderOf = (finding: Finding) => (finding.heldBy ? `, held by ${containerOf(finding)}` : "");
