// Each cell's status bar: what it kept, its peak, and whether it leaks.
import * as vscode from "vscode";
import type { CellSummary } from "../../core/model/notebook";
import type { Report } from "../../core/model/report";
import { placeOfSource } from "../../core/model/source";
import { findPresentCells } from "../../core/notebook/present-cells";
import { CELL_FIGURES_EXPLAINED, cellFigures, cellNews } from "../../core/wording/notebook";
import { COMMANDS } from "../../protocol/language-server";
import { checksumOf } from "../../runner/store/path-mapping";
import { noticeText } from "../log";
import type { ShownRun } from "../runs/shown-runs";
import type { Services } from "../services";
import { listCell } from "./listed-cells";

const ICONS = { leak: "flame", ending: "error", fixed: "pass", leftover: "pin" };
const { Left } = vscode.NotebookCellStatusBarAlignment;

export function registerCellStatus({ context, runs }: Services): void {
  const changed = new vscode.EventEmitter<void>();
  const provider: vscode.NotebookCellStatusBarItemProvider = {
    onDidChangeCellStatusBarItems: changed.event,
    provideCellStatusBarItems: (cell) =>
      runs.all
        .filter(({ marked }) => marked)
        .map((run) => itemsOf(cell, run))
        .findLast((items) => items.length > 0),
  };
  context.subscriptions.push(
    changed,
    runs.onChange(() => changed.fire()),
    // The interactive window shows no extension's items.
    vscode.notebooks.registerNotebookCellStatusBarItemProvider("jupyter-notebook", provider),
  );
}

/** Every cell in view asks at each analysis. */
const known = new WeakMap<Report, { key: string; summaries: (CellSummary | undefined)[] }>();

/** The text of this cell that ran last. */
export function summaryOf({ notebook, index }: vscode.NotebookCell, report: Report, isLive: boolean) {
  const key = `${notebook.uri} ${notebook.version}`;
  if (known.get(report)?.key !== key) known.set(report, { key, summaries: summariesOf(notebook, report, isLive) });
  return known.get(report)?.summaries[index];
}

function summariesOf(notebook: vscode.NotebookDocument, report: Report, isLive: boolean): (CellSummary | undefined)[] {
  const recorded = report.notebook?.cells ?? [];
  const ran = recorded.filter(({ isReplaced, state }) => !isReplaced && state !== "not-run");
  const listed = notebook.getCells().map(listCell);
  const present = listed.map(({ id, handle, text }) => {
    return { id, handle: isLive ? handle : null, checksum: checksumOf(Buffer.from(text)) };
  });
  const isHere = ({ file }: CellSummary) => vscode.Uri.file(placeOfSource(file).file).fsPath === pathOf(notebook);
  const indices = findPresentCells(recorded.filter(isHere), present);
  return present.map((_, at) => ran.find(({ file }) => indices.get(file) === at));
}

const pathOf = ({ uri }: vscode.NotebookDocument) => vscode.Uri.file(uri.fsPath).fsPath;

function itemsOf(cell: vscode.NotebookCell, { runFile, live, result }: ShownRun): vscode.NotebookCellStatusBarItem[] {
  const report = result?.analysis?.report;
  const summary = report?.notebook && summaryOf(cell, report, live !== null);
  if (!report || !summary) return [];
  const item = (text: string, tooltip: string, finding?: string) => {
    const command = { title: "Show in panel", command: COMMANDS.showPanel, arguments: [runFile, finding] };
    return Object.assign(new vscode.NotebookCellStatusBarItem(text, Left), { tooltip, command, priority: -1 });
  };
  const news = cellNews(summary, report, result.baseline?.comparison ?? null);
  return [
    ...(news ? [item(`$(${ICONS[news.kind]}) ${noticeText(news.text)}`, news.detail, news.finding)] : []),
    item(`$(graph-line) ${cellFigures(summary)}`, CELL_FIGURES_EXPLAINED),
  ];
}
