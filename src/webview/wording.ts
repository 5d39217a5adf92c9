// The panel's plain words for the report's terms.

import type { Finding, Growth, PhaseGrowth, Report, Trend } from "../core/model/report";
import type { MemoryKind } from "../core/model/run";
import { mainSiteOf } from "../core/wording/finding-names";
import { isBareImport } from "../core/wording/overview";
import { formatByteChange, formatCountChange, formatQuantity, formatRate, formatSite } from "../core/wording/units";

const TREND_NAMES: Record<Trend, string> = {
  leak: "Leak",
  kept: "Kept",
  undecided: "Undecided",
  bounded: "Bounded",
  garbage: "Garbage",
  "one-off": "One-off",
  released: "Released",
};

const TREND_MEANINGS: Record<Trend, string> = {
  leak: "Grows with its phase, with no known limit",
  kept: "The product of a phase that has ended, such as a data set",
  undecided: "Grows, and this run cannot tell whether it would stop",
  bounded: "Levels off, or has a known limit",
  garbage: "Unreachable, and the garbage collector frees it",
  "one-off": "A single step, such as an import or warm-up",
  released: "Grew, then was freed",
};

export const MEMORY_NAMES: Record<MemoryKind, string> = {
  python: "Python memory",
  native: "Native memory",
  device: "Device memory",
};

const MIXED_RATES = "Rate";

export const NO_LINE = "No Python line";

export function trendName({ trend, reason, expected }: Finding): string {
  if (reason === "import") return "Import";
  return expected ? "Expected" : TREND_NAMES[trend];
}

export function trendMeaning({ trend, expected }: Finding): string {
  return expected ? "Grows, but a `# leakline: expected` comment takes it out of the verdict" : TREND_MEANINGS[trend];
}

export function findingName(finding: Finding): string {
  if (isBareImport(finding)) return "Imports";
  const site = mainSiteOf(finding);
  if (site) return formatSite(site);
  return finding.traced ? NO_LINE : "Untraced memory";
}

/** Null in a program of one process. */
export function processesOf(finding: Finding, { processes }: Report): string | null {
  if (processes.length < 2) return null;
  if (finding.pids.length > 1) return `in ${formatQuantity(finding.pids.length, "process", "processes")}`;
  const name = processes.find(({ pid }) => pid === finding.pid)?.name;
  return name ? `in ${name} (pid ${finding.pid})` : `in pid ${finding.pid}`;
}

export function byteRate(growth: Growth): number | null {
  return growth.bytesPerIteration ?? growth.bytesPerSecond;
}

function rateUnit({ bytesPerIteration, bytesPerSecond, per }: PhaseGrowth): string | null {
  return bytesPerIteration !== null ? (per ?? "iteration") : bytesPerSecond !== null ? "second" : null;
}

/** The heading of a column of rates, which carries their unit if they share one. Null when no row has a rate. */
export function rateHeading(rows: PhaseGrowth[]): string | null {
  const [unit, ...others] = new Set(rows.filter(byteRate).map(rateUnit));
  return others.length > 0 ? MIXED_RATES : unit ? `Per ${unit}` : null;
}

export function rateCell(growth: PhaseGrowth, heading: string): string {
  const rate = byteRate(growth);
  if (!rate) return "–";
  return heading === MIXED_RATES ? formatRate(growth) : formatByteRate(rate);
}

/** Thousandths of a byte are noise. */
export function formatByteRate(bytes: number): string {
  return Math.abs(bytes) < 0.05 ? "≈ 0 B" : formatByteChange(bytes);
}

/** `+1 block`, `−30 blocks`. */
export function formatBlockChange(blocks: number): string {
  const digits = formatCountChange(blocks);
  return `${digits} ${digits.slice(1) === "1" ? "block" : "blocks"}`;
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}
