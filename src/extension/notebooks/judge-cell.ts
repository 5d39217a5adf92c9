// Runs one cell again and again, which is what shows whether it keeps more each time.
import { once } from "node:events";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { cellVerdict } from "../../core/wording/notebook";
import { JUDGED_RUNS } from "../../protocol/language-server";
import { noticeText } from "../log";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { summaryOf } from "./cell-status";
import type { NotebookRecordings } from "./recordings";

export async function judgeCell({ runs }: Services, recordings: NotebookRecordings, cell: vscode.NotebookCell) {
  const recording = await recordings.start(cell.notebook);
  const shown = runs.find(recording.runFile);
  const reportNow = () => shown?.result?.analysis?.report;
  const title = `Judging cell ${cell.index + 1}`;
  const verdict = await withCancellableProgress(title, async (signal, onProgress) => {
    const interrupted = Promise.race([once(signal, "abort"), recording.ended]).then(() => {
      throw new vscode.CancellationError();
    });
    interrupted.catch(() => {});
    for (let run = 1; run <= JUDGED_RUNS; run++) {
      onProgress(`run ${run} of ${JUDGED_RUNS}`);
      if (!(await runCell(cell, interrupted))) {
        throw new UserError(`Cell ${cell.index + 1} failed in run ${run} of ${JUDGED_RUNS}, so it was not judged.`);
      }
    }
    onProgress("looking for what holds its memory");
    const askedAt = Date.now() / 1000;
    await recording.inspect();
    await until(runs.onChange, interrupted, () => {
      const report = reportNow();
      return report !== undefined && report.run.startedAt + (report.notebook?.inspectedAt ?? 0) >= askedAt;
    });
    const report = reportNow();
    const summary = report && summaryOf(cell, report, true);
    return summary && cellVerdict(summary, report, shown?.result?.baseline?.comparison ?? null);
  });
  if (verdict) void vscode.window.showInformationMessage(noticeText(verdict));
}

/** Whether it succeeded. The command may return as soon as the cell is queued. */
async function runCell(cell: vscode.NotebookCell, interrupted: Promise<never>): Promise<boolean> {
  const endOf = () => cell.executionSummary?.timing?.endTime;
  const earlier = endOf();
  const ranges = [{ start: cell.index, end: cell.index + 1 }];
  await Promise.race([
    vscode.commands.executeCommand("notebook.cell.execute", { ranges, document: cell.notebook.uri }),
    interrupted,
  ]);
  await until(vscode.workspace.onDidChangeNotebookDocument, interrupted, () => ![earlier, undefined].includes(endOf()));
  return cell.executionSummary?.success === true;
}

async function until(event: vscode.Event<unknown>, interrupted: Promise<never>, holds: () => boolean): Promise<void> {
  let listener: vscode.Disposable | undefined;
  const held = new Promise<void>((resolve) => {
    listener = event(() => holds() && resolve());
    if (holds()) resolve();
  });
  await Promise.race([held, interrupted]).finally(() => listener?.dispose());
}
