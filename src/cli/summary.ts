// A report as people read it in a terminal. `--json` and `--html` have all that is left out here.
import { sep } from "node:path";
import { failureOf } from "../core/comparison/variant-table";
import type { Finding, OutOfMemory, Report, Verdict } from "../core/model/report";
import type { Site } from "../core/model/stacks";
import { formatBytes, formatCount, formatDuration, formatGrowth, formatQuantity } from "../core/wording/units";
import { Page, type PageOptions, type Style } from "./page";
import { write } from "./terminal";

const SHOWN = { leaks: 5, sites: 4, types: 3, others: 4, processes: 8, devices: 8, compilations: 3 };
const WIDEST = 110;
const VERDICT_STYLES: Record<Verdict, Style> = { leak: "red", "no-leak": "green", inconclusive: "yellow" };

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
  page.add(report.summary, { lead: `Leakline [${report.verdict}] `, style: VERDICT_STYLES[report.verdict] });
  if (report.outOfMemory) addOutOfMemory(page, report.outOfMemory);

  const leaks = report.findings.filter((finding) => finding.trend === "leak");
  for (const leak of leaks.slice(0, SHOWN.leaks)) addLeak(page, leak, report);
  if (leaks.length > SHOWN.leaks) page.heading(`And ${formatQuantity(leaks.length - SHOWN.leaks, "smaller leak")}.`);
  addOtherFindings(page, report);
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

function addLeak(page: Page, leak: Finding, report: Report): void {
  const lead = (label: string) => `  ${label.padEnd(14)}`;
  page.heading(`${placeOf(leak)}  ${formatGrowth(leak)}`);
  page.add(leak.explanation, { lead: "  " });
  if (leak.sites.length > 0) {
    const rows = firstOf(leak.sites, SHOWN.sites, (site) => [where(site), formatGrowth(site)]);
    page.table(rows, lead("Allocated at"));
  }
  const types = leak.types.slice(0, SHOWN.types).map(({ type, countPerIteration }) => {
    return countPerIteration ? `${type} (+${formatCount(countPerIteration)} / iteration)` : type;
  });
  const definition = leak.holder?.definition;
  const facts = {
    Types: types.join(", "),
    "Held by": leak.heldBy && leak.heldBy + (definition ? `  (${where(definition)})` : ""),
    Processes: report.processes.length > 1 && firstOf(leak.pids, SHOWN.processes, (pid) => [String(pid)]).join(", "),
    "What to do": leak.hint,
  };
  for (const [label, text] of Object.entries(facts)) if (text) page.add(text, { lead: lead(label) });
}

function addOtherFindings(page: Page, { findings, verdict }: Report): void {
  const others = findings.filter((finding) => finding.trend !== "leak" && (finding.userSite || finding.sites[0]));
  if (others.length === 0) return;
  const isJudged = verdict !== "inconclusive";
  page.heading(isJudged ? "Not leaks" : "Largest changes");
  page.table(
    firstOf(others, SHOWN.others, (finding) => [
      placeOf(finding),
      isJudged ? finding.trend : "",
      formatBytes(finding.bytes),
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
  const { loop, run, peakBytes, engine, complete } = report;
  const facts = [
    loop && formatQuantity(loop.iterations, "iteration") + (loop.file ? ` of ${where(loop)}` : ""),
    run.command && formatDuration(run.seconds),
    peakBytes > 0 && `peak ${formatBytes(peakBytes)}`,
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
  const site = finding.userSite ?? finding.sites[0];
  const isImport = site?.file.startsWith("<frozen importlib.");
  const place = isImport ? "Imports" : site?.file ? where(site) : `Process ${finding.pid}`;
  return finding.memory === "python" ? place : `${place} (${finding.memory} memory)`;
}

function where(site: Site): string {
  return site.line > 0 ? `${near(site.file)}:${site.line}` : near(site.file);
}

/** As short as still names the file: from the working folder, or for a library from its package. */
function near(file: string): string {
  const library = /^.*[\\/](?:(?:site|dist)-packages|python\d\.\d+t?)[\\/](.+)$/.exec(file)?.[1];
  const here = process.cwd() + sep;
  return library ? `.../${library}` : file.startsWith(here) ? file.slice(here.length) : file;
}
