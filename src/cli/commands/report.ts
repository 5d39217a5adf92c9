import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Command, Option } from "commander";
import type { Report } from "../../core/model/report";
import { baseName } from "../../core/wording/units";
import type { ReaderOptions } from "../../formats/run-file/reader";
import { addGateOptions, applyGate, type GateOptions } from "../leak-gate";
import { printJson, write } from "../printing/terminal";
import { append } from "../program-options";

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
  const paths = [...new Set(files.map((file) => resolve(file)))];
  const reading = await readerOptions(options);
  const report = await (options.html ? printPage(paths, reading) : printReport(paths, reading, options));
  process.exitCode = (await applyGate(report, options)) ?? 0;
}

async function readerOptions({ source = ["."], python }: ReportOptions): Promise<ReaderOptions> {
  const { probeInterpreter } = await import("../../runner/python/interpreter");
  const { createPathMapper } = await import("../../runner/store/path-mapping");
  // Never the interpreter that the file names: a run from someone else must not choose what is started.
  const libraryRoots = python ? (await probeInterpreter(python, __dirname)).libraryRoots : [];
  const mapPath = createPathMapper({ workspaceFolders: source.map((folder) => resolve(folder)), libraryRoots });
  return { mapPath };
}

async function printReport(paths: string[], reading: ReaderOptions, options: ReportOptions): Promise<Report> {
  const { reportOnFiles } = await import("../../runner/service/report");
  const report = await reportOnFiles(paths, reading);
  const changedFiles = await changedFilesOf(report);
  if (options.json) {
    await printJson({ ...report, changedFiles });
  } else if (options.markdown) {
    const { reportToMarkdown } = await import("../../formats/markdown");
    await write(process.stdout, reportToMarkdown(report));
  } else {
    const { printSummary } = await import("../printing/summary");
    await printSummary(process.stdout, report, { changedFiles });
  }
  return report;
}

async function printPage(paths: string[], reading: ReaderOptions): Promise<Report> {
  const { analyseFiles } = await import("../../runner/service/report");
  const { renderHtml } = await import("../../formats/html");
  const analysis = await analyseFiles(paths, reading);
  const { run } = analysis.report;
  const title = run.label ?? run.command?.module ?? baseName(run.command?.script ?? paths[0] ?? "");
  const script = await readFile(join(__dirname, "webview.js"), "utf8");
  const style = await readFile(join(__dirname, "webview.css"), "utf8");
  await write(process.stdout, renderHtml({ title, analysis }, { script, style }));
  return analysis.report;
}

async function changedFilesOf(report: Report): Promise<string[]> {
  const { changedFiles } = await import("../../runner/store/path-mapping");
  return changedFiles(report.run.userFiles);
}
