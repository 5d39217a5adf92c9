// A report as people read it in a terminal. `--json` and `--html` have all that is left out here.
import { sep } from "node:path";
import { type Outcome, outcomeOf } from "../../core/comparison/outcome";
import { failureOf } from "../../core/comparison/variant-table";
import type { Finding, OutOfMemory, Report } from "../../core/model/report";
import type { Site } from "../../core/model/stacks";
import { mainSiteOf } from "../../core/wording/finding-names";
import { describeLargestHolders } from "../../core/wording/holders";
import {
  allocatesElsewhere,
  amountOf,
  describeMainPhase,
  growthPerCall,
  handlersOf,
  holdersWorthShowing,
  isBareImport,
  isWorthListing,
  leadingFinding,
  peakLeads,
  peakLines,
  phaseOf,
  retainedSize,
  trendWord,
  typeRate,
} from "../../core/wording/overview";
import { formatShare } from "../../core/wording/peak";
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatGrowth,
  formatQuantity,
  formatSiteWith,
} from "../../core/wording/units";
import { addNotebook } from "./notebook-summary";
import { Page, type PageOptions, type Style } from "./page";
import { write } from "./terminal";

const SHOWN = {
  leaks: 5,
  sites: 4,
  types: 3,
  others: 5,
  holders: 4,
  handlers: 5,
  processes: 8,
  devices: 8,
  compilations: 3,
};
const WIDEST = 110;
const STYLES: Partial<Record<Outcome, Style>> = { died: "red", crashed: "red", leak: "red", "no-leak": "green" };

export interface SummaryExtras {
  /** Where a new recording was put. */
  runFile?: string;
  /** The user's files that differ from the recorded ones. */
  changedFiles?: string[];
}

export function printSummary(stream: NodeJS.WriteStream, report: Report, extras: SummaryExtras = {}): Promise<void> {
  const width = stream.isTTY ? Math.min(stream.columns || WIDEST, WIDEST) : null;
  return write(stream, summaryOf(report, extras, { width, colour: stream.isTTY === true && stream.hasColors() }));
}

export function summaryOf(report: Report, { runFile, changedFiles = [] }: SummaryExtras, options: PageOptions): string {
  const page = new Page(options);
  // Sets the summary apart from the program's own output.
  if (runFile) page.gap();
  const outcome = outcomeOf(report);
  const word = outcome === "died" || outcome === "crashed" ? outcome : report.verdict;
  page.add(report.summary, { lead: `Leakline [${word}] `, style: STYLES[outcome] ?? "yellow" });
  if (report.outOfMemory && !report.death) addOutOfMemory(page, report.outOfMemory);
  if (peakLeads(report)) addPeak(page, report);

  const leaks = report.findings.filter((finding) => finding.trend === "leak");
  const explained = leaks.length > 0 || !report.run.command ? leaks : [leadingFinding(report) ?? []].flat();
  for (const finding of explained.slice(0, SHOWN.leaks)) addFinding(page, finding, report);
  if (leaks.length > SHOWN.leaks) page.heading(`And ${formatQuantity(leaks.length - SHOWN.leaks, "smaller leak")}.`);
  if (!peakLeads(report) && report.largestHolders?.occasion === "demand") addLargestHolders(page, report);
  addHandlers(page, report);
  addNotebook(page, report, where);
  addOtherFindings(
    page,
    report.findings.filter((finding) => !explained.includes(finding)),
    report,
  );
  addCompilations(page, report);
  addDevices(page, report);
  addProcesses(page, report);

  const changed = changedFiles.map(
    (file) => `${near(file)} has changed since the recording, so its lines may have moved.`,
  );
  const notes = [...changed, ...report.notes];
  if (report.engineReason && !notes.some((note) => note.includes(report.engineReason ?? "")))
    notes.push(report.engineReason);
  if (notes.length > 0) page.heading("Notes");
  for (const note of notes) page.add(note, { lead: "  - " });

  page.gap();
  page.add(factsOf(report), { style: "dim" });
  if (runFile) page.add(`Recorded in ${near(runFile)}`, { style: "dim" });
  return page.toString();
}

function addOutOfMemory(page: Page, { seconds, limitBytes, source }: OutOfMemory): void {
  if (seconds === null) return;
  const limit = `${source === "cgroup" ? "the cgroup's limit of" : "the machine's"} ${formatBytes(limitBytes)}`;
  page.add(`At this rate it reaches ${limit} in about ${formatDuration(seconds)}.`);
}

function addPeak(page: Page, report: Report): void {
  const { peak } = report;
  const lines = peakLines(report);
  if (peak && lines.length > 0) {
    page.heading(`The peak: ${formatBytes(peak.bytes)}`);
    page.table(
      firstOf(lines, SHOWN.sites, (site) => [
        where(site),
        formatBytes(site.bytes),
        formatShare(site.share),
        site.isImport ? "an import" : site.allocatedAt ? `made at ${where(site.allocatedAt)}` : "",
      ]),
    );
  }
  addLargestHolders(page, report);
}

function addLargestHolders(page: Page, report: Report): void {
  const largestHolders = holdersWorthShowing(report);
  if (!largestHolders) return;
  page.heading(describeLargestHolders(largestHolders));
  page.table(
    firstOf(largestHolders.rows, SHOWN.holders, ({ path, type, bytes }) => [
      path,
      retainedSize(bytes, largestHolders),
      type,
    ]),
  );
}

function addFinding(page: Page, finding: Finding, report: Report): void {
  const lead = (label: string) => `  ${label.padEnd(14)}`;
  page.heading(`${placeOf(finding)}  ${formatGrowth(finding)}`);
  page.add(finding.explanation, { lead: "  " });
  if (allocatesElsewhere(finding)) {
    const rows = firstOf(finding.sites, SHOWN.sites, (site) => [where(site), formatGrowth(site)]);
    page.table(rows, lead("Allocated at"));
  }
  const types = finding.types.slice(0, SHOWN.types).map((type) => type.type + typeRate(type, finding));
  const phase = phaseOf(finding, report);
  const definition = finding.holder?.definition;
  const facts = {
    Phase: phase?.site && phase.name,
    Types: types.join(", "),
    "Held by": finding.heldBy && finding.heldBy + (definition ? `  (${where(definition)})` : ""),
    Processes: report.processes.length > 1 && firstOf(finding.pids, SHOWN.processes, (pid) => [String(pid)]).join(", "),
    "What to do": finding.hint,
  };
  for (const [label, text] of Object.entries(facts)) if (text) page.add(text, { lead: lead(label) });
}

/** One handler is the finding's phase again, and those that do not grow are no news. */
function addHandlers(page: Page, report: Report): void {
  const handlers = handlersOf(report);
  if (handlers.length < 2 || !handlers.some(({ bytes }) => bytes > 0)) return;
  page.heading("Handlers, and their growth per call");
  page.table(
    firstOf(handlers, SHOWN.handlers, (handler) => [
      handler.function ?? handler.name,
      formatQuantity(handler.iterations ?? 0, "call"),
      growthPerCall(handler),
    ]),
  );
}

function addOtherFindings(page: Page, findings: Finding[], report: Report): void {
  const others = findings.filter((finding) => mainSiteOf(finding) && isWorthListing(finding, report));
  if (others.length === 0) return;
  const isJudged = report.verdict !== "inconclusive" || report.run.command !== null;
  page.heading(isJudged ? "Other memory" : "The largest");
  page.table(
    firstOf(others, SHOWN.others, (finding) => [
      placeOf(finding),
      isJudged ? trendWord(finding) : "",
      amountOf(finding),
      finding.heldBy ?? "",
    ]),
  );
}

function addCompilations(page: Page, { compilations, findings }: Report): void {
  for (const { site, count, seconds, warning } of compilations
    .filter((line) => line.warning)
    .slice(0, SHOWN.compilations)) {
    page.heading(`${where(site)}  ${formatQuantity(count, "compilation")} in ${formatDuration(seconds)}`);
    const isExplainedAbove = findings.some(({ trend, hint }) => trend === "leak" && hint === warning?.hint);
    if (!isExplainedAbove) page.add(`${warning?.explanation} ${warning?.hint}`, { lead: "  " });
  }
}

function addDevices(page: Page, { devices }: Report): void {
  if (devices.length === 0) return;
  page.heading("Devices, at their peak");
  page.table(
    firstOf(devices, SHOWN.devices, ({ name, framework, peakLiveBytes, peakPoolBytes }) => [
      `${name} (${framework})`,
      `${formatBytes(peakLiveBytes)} live`,
      peakPoolBytes === null ? "" : `${formatBytes(peakPoolBytes)} in the pool`,
    ]),
  );
}

function addProcesses(page: Page, { processes }: Report): void {
  if (processes.length < 2) return;
  const severalHosts = processes.some((process) => process.host !== processes[0]?.host);
  const largest = [
    ...processes.slice(0, 1),
    ...processes.slice(1).sort((one, other) => other.peakBytes - one.peakBytes),
  ];
  page.heading("Processes, at their peak");
  page.table(
    firstOf(largest, SHOWN.processes, ({ host, pid, name, rank, peakBytes, startTime, endTime, followed }) => [
      severalHosts ? `${host}:${pid}` : String(pid),
      rank === null ? name : `${name}, rank ${rank}`,
      formatBytes(peakBytes),
      formatDuration(endTime - startTime),
      followed ? "" : "not followed",
    ]),
  );
}

function factsOf(report: Report): string {
  const { run, peakBytes, engine, complete } = report;
  const facts = [
    describeMainPhase(report),
    run.command && formatDuration(run.seconds),
    peakBytes > 0 && `${formatBytes(peakBytes)} resident at most`,
    run.python?.version && `Python ${run.python.version}`,
    engine,
    failureOf(report) ?? (!complete && "cut short"),
  ];
  return facts.filter(Boolean).join(" · ");
}

/** The first rows, and one that counts the others. */
function firstOf<Item>(items: Item[], most: number, toRow: (item: Item) => string[]): string[][] {
  if (items.length <= most + 1) return items.map(toRow);
  return [...items.slice(0, most).map(toRow), [`+${formatCount(items.length - most)} more`]];
}

function placeOf(finding: Finding): string {
  const site = mainSiteOf(finding);
  const place = isBareImport(finding) ? "Imports" : site?.file ? where(site) : `Process ${finding.pid}`;
  return finding.memory === "python" ? place : `${place} (${finding.memory} memory)`;
}

function where(site: Site): string {
  return formatSiteWith(site, near);
}

/** As short as still names the file: from the working folder, or for a library from its package. */
function near(file: string): string {
  const library = /^.*[\\/](?:(?:site|dist)-packages|python\d\.\d+t?)[\\/](.+)$/.exec(file)?.[1];
  const here = process.cwd() + sep;
  return library ? `.../${library}` : file.startsWith(here) ? file.slice(here.length) : file;
}
