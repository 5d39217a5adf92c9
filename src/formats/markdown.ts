// A bug report that is ready to file, and the table of several runs.
import type { Comparison } from "../core/comparison/changes";
import { outcomeOf } from "../core/comparison/outcome";
import {
  compareVariants,
  failureOf,
  type VariantResult,
  VERDICT_WORDS,
  variantCells,
} from "../core/comparison/variant-table";
import type { Finding, Report } from "../core/model/report";
import type { Command } from "../core/model/run";
import type { Site } from "../core/model/stacks";
import { outcomeTitle } from "../core/wording/comparison-outcome";
import { mainSiteOf } from "../core/wording/finding-names";
import { describeLargestHolders } from "../core/wording/holders";
import {
  allocatesElsewhere,
  amountOf,
  commandLine,
  describeMainPhase,
  growthPerCall,
  handlersOf,
  holdersWorthShowing,
  isWorthListing,
  peakLeads,
  peakLines,
  phaseOf,
  retainedSize,
  trendWord,
  typeRate,
} from "../core/wording/overview";
import { describePeak, formatShare } from "../core/wording/peak";
import {
  baseName,
  formatBytes,
  formatCount,
  formatDuration,
  formatGrowth,
  formatQuantity,
  formatSiteWith,
} from "../core/wording/units";
import { nativeStackBlocks, nativeSummary, versionsOfNativePackages } from "./markdown-native";
import { code, codeBlock, prose, table } from "./markdown-text";

const SHOWN = { leaks: 10, sites: 10, frames: 30, others: 10, types: 10 };

export function reportToMarkdown(report: Report, baseline?: { title: string; comparison: Comparison } | null): string {
  const where = siteFormatter(report);
  const leaks = report.findings.filter((finding) => finding.trend === "leak");
  const others = report.findings.filter((finding) => finding.trend !== "leak" && isWorthListing(finding, report));
  const peak = peakSections(report, where);
  return joinBlocks([
    `## ${prose(titleOf(report, baseline?.comparison))}`,
    // The path of an interpreter may name the reporter.
    prose(report.summary.replace(report.crash?.interpreter.executable ?? "", baseName)),
    report.run.command ? commandBlock(report.run.command) : "",
    ...(peakLeads(report) ? peak : []),
    ...leaks.slice(0, SHOWN.leaks).flatMap((leak, index) => leakSection(leak, index + 1, report, where)),
    leaks.length > SHOWN.leaks ? `And ${formatQuantity(leaks.length - SHOWN.leaks, "smaller leak")}.` : "",
    ...section("Handlers", [handlers(report, where)]),
    ...section("Other memory", [otherFindings(others, where)]),
    ...((report.death || report.largestHolders?.occasion === "demand") && !peakLeads(report) ? peak : []),
    ...section("Compilations", compilationWarnings(report, where)),
    ...section("Heap by type", leaks.length === 0 ? census(report) : []),
    ...(baseline ? section(`Since ${code(baseline.title)}`, changes(baseline.comparison, where)) : []),
    ...section("Notes", [list(report.notes.map(prose))]),
    ...section("The run", [table([["Fact", "Value"], ...facts(report)])]),
  ]);
}

export function variantsToMarkdown(results: VariantResult[]): string {
  const [header = [], ...rows] = variantCells(results);
  const cells = [header.map(prose), ...rows.map(([name = "", ...figures]) => [code(name), ...figures.map(figure)])];
  const first = results.find((result) => result.report)?.report;
  const where = siteFormatter(first ?? null);
  return joinBlocks([
    table(cells),
    list(results.flatMap(({ name, error }) => (error ? [`${code(name)}: ${prose(error)}`] : []))),
    ...compareVariants(results).flatMap((comparison) =>
      section(`${code(comparison.after)} against ${code(comparison.before)}`, changes(comparison, where)),
    ),
    ...section("Versions", [
      list(results.flatMap(({ name, report }) => (report?.run.python ? [`${code(name)}: ${versions(report)}`] : []))),
    ]),
  ]);
}

type SiteFormatter = (site: Site) => string;

/** Leaves out the home and environment folders, which mean nothing to a reader and may name the reporter. */
function siteFormatter(report: Report | null): SiteFormatter {
  return (site) => formatSiteWith(site, (file) => shortPath(file, report?.run.command?.cwd));
}

function shortPath(file: string, cwd: string | undefined): string {
  const library = /^.*[\\/](?:(?:site|dist)-packages|python\d\.\d+t?|Lib)[\\/](.+)$/.exec(file)?.[1];
  if (library) return library;
  if (cwd && file.startsWith(cwd) && /[\\/]/.test(file.charAt(cwd.length))) return file.slice(cwd.length + 1);
  return /^([A-Za-z]:)?[\\/]/.test(file) ? baseName(file) : file;
}

function commandBlock(command: Command): string {
  return codeBlock([commandLine({ ...command, script: command.script && shortPath(command.script, command.cwd) })]);
}

function titleOf(report: Report, comparison: Comparison | undefined): string {
  const isPlain = outcomeOf(report, comparison) === report.verdict;
  return isPlain ? `Memory growth: ${VERDICT_WORDS[report.verdict]}` : outcomeTitle(report, comparison);
}

function peakSections(report: Report, where: SiteFormatter): string[] {
  const { peak } = report;
  const largest = holdersWorthShowing(report);
  const sites = peakLines(report)
    .slice(0, SHOWN.sites)
    .map((site) => [
      code(where(site)),
      formatBytes(site.bytes),
      formatShare(site.share),
      site.isImport ? "an import" : code(site.allocatedAt ? where(site.allocatedAt) : ""),
    ]);
  const holders =
    largest?.rows.map(({ path, type, bytes }) => [code(path), code(type), retainedSize(bytes, largest)]) ?? [];
  return [
    ...section(
      "The peak",
      peak ? [prose(describePeak(peak)), tableOf(["Line", "Size", "Share", "Made at"], sites)] : [],
    ),
    ...section(
      "Largest holders",
      largest
        ? [`${prose(describeLargestHolders(largest))}.`, tableOf(["Holder", "Type", "Keeps alive"], holders)]
        : [],
    ),
  ];
}

function handlers(report: Report, where: SiteFormatter): string {
  const all = handlersOf(report);
  const rows = all
    .slice(0, SHOWN.others)
    .map((handler) => [
      code(handler.function ?? handler.name),
      code(handler.site ? where(handler.site) : ""),
      formatCount(handler.iterations ?? 0),
      growthPerCall(handler),
    ]);
  return all.some(({ bytes }) => bytes > 0) ? tableOf(["Function", "Line", "Calls", "Per call"], rows) : "";
}

function leakSection(leak: Finding, number: number, report: Report, where: SiteFormatter): string[] {
  const site = mainSiteOf(leak);
  const phase = phaseOf(leak, report);
  const types = leak.types.slice(0, SHOWN.types).map((type) => code(type.type) + typeRate(type, leak));
  const related = leak.relatedSites.slice(0, SHOWN.sites).map((line) => code(where(line)));
  const stack = leak.sites[0]?.stack ?? [];
  const sites = leak.sites.slice(0, SHOWN.sites).map((line) => [code(where(line)), formatGrowth(line)]);
  if (leak.sites.length > SHOWN.sites) sites.push([formatQuantity(leak.sites.length - SHOWN.sites, "more line"), ""]);
  return [
    `### Leak ${number}${site ? `: ${code(where(site))}` : ""}`,
    prose(leak.explanation),
    list([
      `**Growth:** ${formatGrowth(leak)} (${leak.memory === "python" ? "Python" : leak.memory} memory)`,
      phase?.site ? `**Phase:** ${prose(phase.name)}` : "",
      related.length > 0 ? `**Also grows at:** ${related.join(", ")}` : "",
      leak.heldBy === null ? "" : `**Held by:** ${code(leak.heldBy)}`,
      leak.holder?.definition ? `**Holder defined at:** ${code(where(leak.holder.definition))}` : "",
      types.length > 0 ? `**Types:** ${types.join(", ")}` : "",
      ...nativeSummary(leak),
      leak.pids.length > 1 ? `**Processes:** ${leak.pids.length}` : "",
      leak.hint === null ? "" : `**What to do:** ${prose(leak.hint)}`,
    ]),
    allocatesElsewhere(leak) ? table([["Allocated at", "Growth"], ...sites]) : "",
    ...nativeStackBlocks(leak, where),
    stack.length > 1 ? `<details><summary>Call stack, innermost first</summary>\n\n${frames(stack)}\n\n</details>` : "",
  ];

  function frames(all: typeof stack): string {
    const lines = all.map((frame) => where(frame) + (frame.function ? ` in ${frame.function}` : ""));
    const extra = lines.length - SHOWN.frames;
    if (extra > 1) lines.splice(SHOWN.frames / 2, extra, `… ${formatQuantity(extra, "frame")} …`);
    return codeBlock(lines);
  }
}

function otherFindings(findings: Finding[], where: SiteFormatter): string {
  const rows = findings.slice(0, SHOWN.others).map((finding) => {
    const site = mainSiteOf(finding);
    return [site ? code(where(site)) : "", trendWord(finding), amountOf(finding), code(finding.heldBy ?? "")];
  });
  return tableOf(["Line", "Trend", "Size", "Held by"], rows);
}

function compilationWarnings(report: Report, where: SiteFormatter): string[] {
  return report.compilations.flatMap(({ site, warning }) =>
    warning ? [`${code(where(site))}: ${prose(warning.explanation)} ${prose(warning.hint)}`] : [],
  );
}

function census(report: Report): string[] {
  const rows = report.census?.rows.slice(0, SHOWN.types) ?? [];
  const cells = rows.map((row) => [code(row.type), formatCount(row.count), formatBytes(row.bytes)]);
  return report.verdict === "inconclusive" && !report.crash && !report.death
    ? [tableOf(["Type", "Objects", "Size"], cells)]
    : [];
}

function changes(comparison: Comparison, where: SiteFormatter): string[] {
  const lines = comparison.changes.map(({ before, after, text }) => {
    const finding = after ?? before;
    const site = finding && mainSiteOf(finding);
    return `${site ? code(where(site)) : "The whole process"} (${finding?.memory}): ${prose(text)}`;
  });
  return [prose(comparison.summary), list(lines)];
}

function facts(report: Report): string[][] {
  const { run } = report;
  const settings = Object.entries(run.settings).map(([name, value]) => code(`${name}=${value}`));
  const rows: [string, string | false | null][] = [
    ["Versions", versions(report)],
    ["Platform", code(run.python?.platform ?? "")],
    ["Allocator settings", settings.join(", ")],
    ["Main phase", prose(describeMainPhase(report) ?? "")],
    ["Time", run.command !== null && formatDuration(run.seconds)],
    ["Peak resident memory", report.peakBytes > 0 && formatBytes(report.peakBytes)],
    ["Processes", report.processes.length > 1 && String(report.processes.length)],
    ...report.devices.map((device): [string, string] => [
      `Peak on ${code(device.name)}`,
      formatBytes(device.peakLiveBytes) +
        (device.peakPoolBytes === null ? "" : ` live, ${formatBytes(device.peakPoolBytes)} in the pool`),
    ]),
    ["Ended", prose(failureOf(report) ?? (report.complete ? "" : "the recording was cut short"))],
    ["Recorded by", prose(`Leakline ${run.recordedBy.replace(/^leakline /i, "")}, ${report.engine}`)],
  ];
  return rows.flatMap(([name, value]) => (value ? [[name, value]] : []));
}

function versions({ run, findings }: Report): string {
  const imported = Object.entries(run.packages).map(([name, version]) => `${name} ${version}`);
  const packages = [...imported, ...versionsOfNativePackages(findings, Object.keys(run.packages))];
  return prose([...(run.python?.version ? [`Python ${run.python.version}`] : []), ...packages].join(", "));
}

/** A cell may begin with a plus sign, which only at the start of a line begins a list. */
function figure(text: string): string {
  return prose(text).replace(/^\\\+/, "+");
}

function tableOf(header: string[], rows: string[][]): string {
  return rows.length > 0 ? table([header, ...rows]) : "";
}

function section(title: string, blocks: string[]): string[] {
  return blocks.some(Boolean) ? [`### ${title}`, ...blocks] : [];
}

function list(items: string[]): string {
  return items.flatMap((item) => (item ? [`- ${item}`] : [])).join("\n");
}

function joinBlocks(blocks: string[]): string {
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
