// What the panel, the terminal and Markdown put first and leave out, so that all three tell one story.
import type { LargestHolders, TypeGrowth } from "../model/holder";
import type { PeakSite } from "../model/peak";
import type { PhaseSummary } from "../model/phase";
import type { Finding, Report } from "../model/report";
import type { Command } from "../model/run";
import type { Frame } from "../model/stacks";
import { mainSiteOf } from "./finding-names";
import { nameCell } from "./notebook";
import {
  baseName,
  formatByteChange,
  formatBytes,
  formatCount,
  formatCountChange,
  formatQuantity,
  formatSite,
} from "./units";

/** A line or a holder with less of the peak than this explains nothing. */
const LEAST_SHARE = 0.02;

/** The finding that the verdict rests on: the largest leak, or the growth that leaves a run in doubt. */
export function leadingFinding({ verdict, findings }: Report): Finding | null {
  const trend = verdict === "leak" ? "leak" : "undecided";
  return (verdict !== "no-leak" && findings.find((finding) => finding.trend === trend)) || null;
}

/** The peak of a run that leaks is the leak again, unless a spike killed it. */
export function peakLeads({ peak, verdict, deathDetails }: Report): boolean {
  return peak?.isNotable === true && (deathDetails ? deathDetails.cause !== "leak" : verdict !== "leak");
}

/** Imports that no line of the user's asked for, whose own line is deep in importlib. */
export function isBareImport({ userSite, sites }: Finding): boolean {
  return !userSite && (sites[0]?.file.startsWith("<frozen importlib.") ?? false);
}

export function peakLines({ peak }: Report): PeakSite[] {
  return peak?.sites.filter(({ share }) => share >= LEAST_SHARE) ?? [];
}

/** All of them if the user asked; otherwise those that are large beside the peak. */
export function holdersWorthShowing({ largestHolders: largest, peak }: Report): LargestHolders | null {
  const least = largest?.occasion === "demand" ? 0 : LEAST_SHARE * (peak?.bytes ?? 0);
  const rows = largest?.rows.filter(({ bytes }) => bytes >= least) ?? [];
  return largest && rows.length > 0 ? { ...largest, rows } : null;
}

/** Single steps are in the peak's table already, and beside a crash they only distract. */
export function isWorthListing({ trend }: Finding, report: Report): boolean {
  return trend !== "one-off" || !(peakLeads(report) || report.crash);
}

export function phaseOf({ phase }: Finding, { phases }: Report): PhaseSummary | null {
  return phases.find(({ id }) => id === phase) ?? null;
}

/** The user's functions that lead to a finding's line. Empty where the line's own function says it all. */
export function callChain({ calls }: Finding): Frame[] {
  const isNamed = ({ function: name }: Frame) => name !== "" && !name.startsWith("<");
  // A recursion is named once.
  const named = [...new Map(calls.filter(isNamed).map((call) => [call.function, call])).values()];
  return named.length > 1 ? named : [];
}

/** Whether a table of the lines that allocate would say more than the finding's own line. */
export function allocatesElsewhere(finding: Finding): boolean {
  const main = mainSiteOf(finding);
  return finding.sites.some(({ file, line }) => file !== main?.file || line !== main.line);
}

/** Those that grow first, then the busiest. A function that was called once, as a thread's target is, is no handler. */
export function handlersOf({ phases }: Report): PhaseSummary[] {
  const handlers = phases.filter(({ kind, iterations }) => kind === "calls" && (iterations ?? 0) > 1);
  return handlers.sort((a, b) => b.bytes - a.bytes || (b.iterations ?? 0) - (a.iterations ?? 0));
}

export function growthPerCall({ bytesPerIteration }: PhaseSummary): string {
  return bytesPerIteration ? formatByteChange(bytesPerIteration) : "–";
}

/** The phase that `Report.loop` stands for. */
export function mainPhaseOf({ loop, phases }: Report): PhaseSummary | null {
  return phases.find(({ site }) => site && site.file === loop?.file && site.line === loop.line) ?? null;
}

/** `3,000 iterations of train.py:12`, `800 calls of app`, `40 tests`. */
export function describeMainPhase(report: Report): string | null {
  const { loop } = report;
  if (!loop) return null;
  const phase = mainPhaseOf(report);
  if (phase?.kind === "cell") return `${formatQuantity(loop.iterations, "run")} of ${nameCell(loop)}`;
  if (phase?.kind === "tests") return formatQuantity(loop.iterations, "test");
  if (phase?.kind === "calls") return `${formatQuantity(loop.iterations, "call")} of ${phase.function}`;
  return formatQuantity(loop.iterations, "iteration") + (loop.file ? ` of ${formatSite(loop)}` : "");
}

export function trendWord({ trend, expected }: Finding): string {
  return expected ? "expected" : trend;
}

/** A single step is a size, and all else a change. Some tools count objects and know no sizes. */
export function amountOf({ trend, bytes, blocks }: Finding): string {
  if (bytes === 0 && blocks !== 0)
    return `${trend === "one-off" ? formatCount(blocks) : formatCountChange(blocks)} objects`;
  return trend === "one-off" ? formatBytes(bytes) : formatByteChange(bytes);
}

/** ` (+2 / call)`, to follow the name of a type. */
export function typeRate({ countPerIteration }: TypeGrowth, { per }: Finding): string {
  return countPerIteration ? ` (+${formatCount(countPerIteration)} / ${per ?? "iteration"})` : "";
}

/** After a walk that was cut short, the size is an estimate. */
export function retainedSize(bytes: number, { isPartial }: LargestHolders): string {
  return (isPartial ? "about " : "") + formatBytes(bytes);
}

/** With neither script nor module, `python` is the command that was given, such as `make`. */
export function commandLine({ python, script, module, args }: Command): string {
  const program =
    script !== null ? ["python", script] : module !== null ? ["python", "-m", module] : [baseName(python)];
  const quote = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return [...program, ...args].map(quote).join(" ");
}
