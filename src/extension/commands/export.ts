// Takes a run, or the helper, out of the editor.
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { renderHtml } from "../../formats/html";
import { reportToMarkdown } from "../../formats/markdown";
import { reasonFor } from "../../runner/store/file-errors";
import { noticeText } from "../log";
import { viewOf } from "../panels/run-panel";
import type { Services } from "../services";
import { activeFolder } from "../workspace";
import { answerTo, type RunArgument, registerCommand, runFileOf } from "./register";

const NOTICE_MS = 5000;

export function registerExportCommands(services: Services): void {
  const { runs, panels, stored, distFolder } = services;
  const viewFor = async (argument: RunArgument) => {
    const description = await panels.describe(runFileOf(services, argument));
    const result = await runs.analysisOf(description);
    return { ...viewOf({ ...description, live: null, result }, stored), analysis: result.analysis };
  };

  registerCommand(services, "leakline.copyText", copy);
  registerCommand(services, "leakline.copyMarkdown", async (run: RunArgument) => {
    const { analysis, baseline } = await viewFor(run);
    await copy(reportToMarkdown(analysis.report, baseline));
  });
  registerCommand(services, "leakline.exportHtml", async (run: RunArgument, target?: unknown) => {
    const view = await viewFor(run);
    const asset = (name: string) => readFile(join(distFolder, name), "utf8");
    const html = renderHtml(view, { script: await asset("webview.js"), style: await asset("webview.css") });
    const name = `${baseName(view.runFile).replace(/\.leakline$/, "")}.html`;
    await save(name, target, (path) => writeFile(path, html), "It opens in any browser, with no network.");
  });
  registerCommand(services, "leakline.exportRun", async (run: RunArgument, target?: unknown) => {
    const runFile = runFileOf(services, run);
    const advice = "It holds paths, names and figures, but none of the program's data.";
    await save(baseName(runFile), target, (path) => copyFile(runFile, path), advice);
  });
  registerCommand(services, "leakline.exportHelper", async (target?: unknown) => {
    const advice = 'Record on any machine with "python leakline.pyz train.py", then open its .leakline file here.';
    await save("leakline.pyz", target, (path) => copyFile(join(distFolder, "leakline.pyz"), path), advice);
  });
}

async function copy(text: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage("$(check) Copied as Markdown", NOTICE_MS);
}

/** Asks where to save, unless a caller such as a task has given the Uri. */
async function save(name: string, target: unknown, write: (path: string) => Promise<void>, advice: string) {
  const defaultUri = vscode.Uri.file(join(activeFolder() ?? homedir(), name));
  const uri = target instanceof vscode.Uri ? target : await answerTo(vscode.window.showSaveDialog({ defaultUri }));
  if (uri.scheme !== "file") {
    throw new UserError("Leakline can save only on the workspace's machine. Save it there, then download it.");
  }
  try {
    await write(uri.fsPath);
  } catch (error) {
    throw new UserError(`Cannot write ${uri.fsPath} (${reasonFor(error)}). Choose a folder that you can write to.`);
  }
  void vscode.window
    .showInformationMessage(noticeText(`Saved ${baseName(uri.fsPath)}. ${advice}`), "Copy path")
    .then((chosen) => chosen && vscode.env.clipboard.writeText(uri.fsPath));
}
