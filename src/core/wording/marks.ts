// What the editor writes after a marked line, and in Problems. The figure comes first, since the end is often clipped.
import type { Compilations } from "../model/device-sample";
import type { PhaseSummary } from "../model/phase";
import type { Finding, PhaseGrowth, Report, Trend } from "../model/report";
import { phaseOf } from "./overview";
import { formatByteChange, formatBytes, formatGrowth, formatQuantity, formatRate } from "./units";

export const EXPECTED_COMMENT = "# leakline: expected";

const TREND_TITLES: Record<Trend, string> = {
  leak: "Leak",
  kept: "Kept, no leak",
  undecided: "Still growing, undecided",
  bounded: "Bounded, no leak",
  garbage: "Garbage, no leak",
  "one-off": "One step",
  released: "Released, no leak",
};

const MEMORY_NAMES = { python: "Memory", native: "Native memory", device: "Device memory" };

export function trendTitle({ trend, expected }: Finding): string {
  return expected ? "Expected" : TREND_TITLES[trend];
}

/** What a finding's rates are per: `iteration`, `test`, `call of export`. */
export function iterationName(report: Report, finding: Finding): string {
  const phase = phaseOf(finding, report);
  return phase?.kind === "calls" && phase.function ? `call of ${phase.function}` : (finding.per ?? "iteration");
}

/** `2,000 iterations`, `500 calls`. */
export function formatPhaseCount({ kind, iterations }: PhaseSummary): string {
  return formatQuantity(
    iterations ?? 0,
    kind === "calls" ? "call" : kind === "tests" ? "test" : kind === "cell" ? "run" : "iteration",
  );
}

/** `growth` is this line's share of the finding. */
export function growthMark(finding: Finding, growth: PhaseGrowth, per: string): string {
  const size = formatBytes(growth.bytes);
  if (finding.trend === "leak") return formatGrowth(growth, per);
  if (finding.trend === "undecided") {
    const hasRate = growth.bytesPerIteration !== null || growth.bytesPerSecond !== null;
    return `${formatRate(growth, per)}${hasRate ? ` · ${size} so far` : ""}, undecided`;
  }
  if (finding.reason === "leftover") return `${size} held only by ${finding.heldBy?.replace(/\.tb_.*/, "")}`;
  if (finding.trend === "kept") return finding.expected ? `${size}, expected` : `${size} kept, no leak`;
  if (finding.trend === "one-off") {
    return `${formatByteChange(growth.bytes)}${growth.blocks > 0 ? `, +${formatQuantity(growth.blocks, "block")}` : ""}`;
  }
  if (finding.trend === "garbage") return `${size} awaits the collector, no leak`;
  const ceiling = finding.holder?.ceiling;
  return `${size}, bounded${ceiling ? ` at ${formatQuantity(ceiling.entries, "entry", "entries")}` : ""}`;
}

export function fixedMark(growth: PhaseGrowth): string {
  return `fixed: was ${formatRate(growth)}`;
}

/** For the findings that one container holds. */
export function holderMark(findings: Finding[], per: string): string {
  const held = `holds ${formatBytes(findings.reduce((sum, finding) => sum + finding.bytes, 0))}`;
  const rate = findings[0]?.holder?.entriesPerIteration;
  return rate && rate > 0 ? `${held}, +${formatQuantity(rate, "entry", "entries")} / ${per}` : held;
}

export function compilationMark({ count, perIteration }: Compilations): string {
  if (perIteration === null) return formatQuantity(count, "compilation");
  return `${formatQuantity(perIteration, "compilation")} / iteration`;
}

/** For a `leak`, or growth that is `undecided`. */
export function growthProblem(finding: Finding, growth: PhaseGrowth, per: string): string {
  const lead = finding.trend === "leak" ? "leak" : "grows, and this run cannot tell whether it would stop";
  const held = finding.heldBy ? ` Held by ${finding.heldBy}.` : "";
  return `${MEMORY_NAMES[finding.memory]} ${lead}: ${formatGrowth(growth, per)}.${held}`;
}
