// Commands on a run that exists: show, stop, inspect and delete it.
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { formatBytes, formatQuantity } from "../../core/wording/units";
import { COMMANDS } from "../../protocol/language-server";
import { noticeText } from "../log";
import type { StoredRun } from "../runs/run-store";
import type { LiveRun } from "../runs/shown-runs";
import { formatWhen } from "../runs/workspace-store";
import type { Services } from "../services";
import { openSource } from "../source/open-source";
import { answerTo, type RunArgument, registerCommand, runFileOf } from "./register";

export function registerRunCommands(services: Services): void {
  const { runs, panels, stored } = services;
  registerCommand(services, COMMANDS.showPanel, async (run: RunArgument, finding?: unknown) => {
    await panels.open(runFileOf(services, run), { finding: typeof finding === "string" ? finding : undefined });
  });
  registerCommand(services, COMMANDS.openRun, async () => {
    await panels.open(await pickRun(services, "Open a run"));
  });
  registerCommand(services, COMMANDS.openSource, (file: string, line: number) => openSource(file, line));
  registerCommand(services, "leakline.clearMarks", () => runs.unmark(runs.all));

  registerCommand(services, "leakline.cancel", async (run: RunArgument) => (await liveRunOf(services, run)).cancel());
  registerCommand(services, "leakline.inspect", async (run: RunArgument) => {
    const live = await liveRunOf(services, run);
    const options = { location: vscode.ProgressLocation.Window, title: "Looking for what holds the memory" };
    await vscode.window.withProgress(options, () => live.inspect());
  });

  registerCommand(services, "leakline.deleteRun", async (run: StoredRun, selected?: StoredRun[]) => {
    const files = (selected ?? [run]).map(({ runFile }) => runFile).filter((runFile) => !runs.find(runFile)?.live);
    putAway(services, files);
    for (const runFile of files) await stored.remove(runFile);
  });
  registerCommand(services, "leakline.clearRuns", async () => {
    const live = runs.all.flatMap((run) => (run.live ? run.runFile : []));
    const past = (await stored.list()).filter(({ runFile }) => !live.includes(runFile));
    if (past.length === 0) return void vscode.window.showInformationMessage("This workspace has no stored runs.");
    const bytes = past.reduce((sum, run) => sum + run.bytes, 0);
    const question = `Delete ${formatQuantity(past.length, "stored run")} (${formatBytes(bytes)})?`;
    await answerTo(vscode.window.showWarningMessage(question, { modal: true }, "Delete"));
    putAway(
      services,
      past.map(({ runFile }) => runFile),
    );
    await stored.clear();
  });
}

/** A stored run, or a file that the user browses to. */
export async function pickRun({ stored }: Services, title: string, except?: string): Promise<string> {
  const listed = (await stored.list()).filter(({ runFile }) => runFile !== except);
  const items = listed.map(({ runFile, title, headline, modifiedAt }) => ({
    label: noticeText(title),
    description: [headline?.text, formatWhen(modifiedAt)].filter(Boolean).join(" · "),
    runFile,
  }));
  items.push({ label: "$(folder-opened) Browse…", description: "a .leakline file", runFile: "" });
  const { runFile } = await answerTo(vscode.window.showQuickPick(items, { title, matchOnDescription: true }));
  if (runFile) return runFile;
  const [uri] = await answerTo(vscode.window.showOpenDialog({ title, filters: { "Leakline runs": ["leakline"] } }));
  return (uri as vscode.Uri).fsPath;
}

async function liveRunOf(services: Services, argument: RunArgument): Promise<LiveRun> {
  const wanted = argument && runFileOf(services, argument);
  const items = services.runs.all.flatMap(({ runFile, title, live }) =>
    live && (!wanted || runFile === wanted) ? { label: noticeText(title), live } : [],
  );
  if (!items[0]) throw new UserError("That program is not running. Rerun it first.");
  return (items.length === 1 ? items[0] : await answerTo(vscode.window.showQuickPick(items))).live;
}

function putAway({ runs, panels }: Services, files: string[]): void {
  for (const runFile of files) panels.close(runFile);
  runs.unmark(runs.all.filter(({ runFile }) => files.includes(runFile)));
  for (const run of runs.all) if (run.baseline && files.includes(run.baseline)) runs.compare(run, null);
}
