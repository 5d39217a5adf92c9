import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Command, Option } from "commander";
import type { Report } from "../core/model/report";
import type { Run } from "../core/model/run";
import { baseName } from "../core/wording/units";
import { addGateOptions, applyGate, type GateOptions } from "./leak-gate";
import { append } from "./program-options";
import { printJson, write } from "./terminal";

interface ReportOptions extends GateOptions {
  json?: boolean;
  markdown?: boolean;
  html?: boolean;
  source?: string[];
  python?: string;
}

export function addReportCommand(program: Command): void {
  const command = program
    .command("report")
    .description("say what a recorded run shows")
    .argument("<file...>", "a run file, or one from each host of the same run")
    .addOption(new Option("--json", "print the whole report as JSON").conflicts(["markdown", "html"]))
    .addOption(new Option("--markdown", "print a bug report").conflicts("html"))
    .option("--html", "print the heap-trend panel as one page")
    .option("--source <folder>", "where the code of a run from elsewhere is (default: here); may be repeated", append)
    .option("--python <exe>", "the interpreter whose libraries stand for those of a run from elsewhere");
  addGateOptions(command).action(report);
}

// Modules are loaded as they are needed, so that `leakline run` does not pay for them.
async function report(files: string[], options: ReportOptions): Promise<void> {
  const run = await readMapped(files, options);
  const report = await (options.html ? printPage(run, files[0] ?? "") : printReport(run, options));
  process.exitCode = (await applyGate(report, options)) ?? 0;
}

async function readMapped(files: string[], { source = ["."], python }: ReportOptions): Promise<Run> {
  const { probeInterpreter } = await import("../runner/python/interpreter");
  const { createPathMapper } = await import("../runner/store/path-mapping");
  const { readRunFiles } = await import("../runner/store/run-file");
  // Never the interpreter that the file names: a run from someone else must not choose what is started.
  const libraryRoots = python ? (await probeInterpreter(python, __dirname)).libraryRoots : [];
  const mapPath = createPathMapper({ workspaceFolders: source.map((folder) => resolve(folder)), libraryRoots });
  return readRunFiles([...new Set(files.map((file) => resolve(file)))], { mapPath });
}

async function printReport(run: Run, options: ReportOptions): Promise<Report> {
  const { reportOn } = await import("../core/analyse");
  const report = reportOn(run);
  const changedFiles = await changedFilesOf(report);
  if (options.json) {
    await printJson({ ...report, changedFiles });
  } else if (options.markdown) {
    const { reportToMarkdown } = await import("../formats/markdown");
    await write(process.stdout, reportToMarkdown(report));
  } else {
    const { printSummary } = await import("./summary");
    await printSummary(process.stdout, report, { changedFiles });
  }
  return report;
}

async function printPage(run: Run, runFile: string): Promise<Report> {
  const { analyse } = await import("../core/analyse");
  const { renderHtml } = await import("../formats/html");
  const analysis = analyse(run);
  const title = run.label ?? run.command?.module ?? baseName(run.command?.script ?? runFile);
  const script = await readFile(join(__dirname, "webview.js"), "utf8");
  const style = await readFile(join(__dirname, "webview.css"), "utf8");
  await write(process.stdout, renderHtml({ title, analysis }, { script, style }));
  return analysis.report;
}

async function changedFilesOf(report: Report): Promise<string[]> {
  const { changedFiles } = await import("../runner/store/path-mapping");
  return changedFiles(report.run.userFiles);
}
