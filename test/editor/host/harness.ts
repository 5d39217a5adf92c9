// The little that a suite inside the extension host needs: cases, waiting, and the extension's state.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Report } from "../../../src/core/model/report";
import { type Headline, headlineOf } from "../../../src/core/wording/run-headline";
import type { activate } from "../../../src/extension/main";

const PATIENCE_MS = 90_000;
const cases: [string, () => Promise<void>][] = [];

export function test(name: string, body: () => Promise<void>): void {
  cases.push([name, body]);
}

export async function runCases(): Promise<void> {
  const only = new RegExp(process.env.LEAKLINE_ONLY ?? "");
  let failures = 0;
  for (const [name, body] of cases.filter(([name]) => only.test(name))) {
    const start = Date.now();
    try {
      await body();
      console.log(`CASE passed: ${name} (${Date.now() - start} ms)`);
    } catch (error) {
      failures++;
      console.log(`CASE FAILED: ${name}\n${(error as Error).stack}`);
    }
    await Promise.all(vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(revert));
    await command("workbench.action.closeAllEditors");
  }
  if (failures > 0) throw new Error(`${failures} cases failed.`);
}

async function revert(document: vscode.TextDocument): Promise<void> {
  await vscode.window.showTextDocument(document);
  await command("workbench.action.revertAndCloseActiveEditor");
}

/** Retries until `check` stops throwing. */
export async function eventually<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export async function command<Result = string>(name: string, ...args: unknown[]): Promise<Result> {
  return vscode.commands.executeCommand<Result>(name, ...args);
}

export const extension = vscode.extensions.getExtension<ReturnType<typeof activate>>(
  "leakline.leakline",
) as vscode.Extension<ReturnType<typeof activate>>;

/** `path` begins with the name of a workspace folder. */
export function uriOf(path: string): vscode.Uri {
  return vscode.Uri.file(join(process.env.LEAKLINE_WORKSPACE as string, path));
}

export async function open(path: string | vscode.Uri): Promise<vscode.TextEditor> {
  const uri = typeof path === "string" ? uriOf(path) : path;
  return vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.One, preview: false });
}

/** By line, from 1. */
export function annotations(uri: vscode.Uri): Record<number, string> {
  return Object.fromEntries(extension.exports.annotationsIn(uri).map(({ line, text }) => [line + 1, text]));
}

export function currentReport(): Report {
  const report = extension.exports.currentRun()?.result?.analysis?.report;
  if (!report) throw new Error("No run has been analysed.");
  return report;
}

/** As the status bar and the list of runs have it, once the run has ended. */
export function currentHeadline(): Headline {
  const result = extension.exports.currentRun()?.result;
  if (!result?.analysis || result.live) throw new Error("No run has ended.");
  return headlineOf(result.analysis.report, result.baseline?.comparison);
}

export async function replaceText(editor: vscode.TextEditor, text: string, replacement: string): Promise<void> {
  const { document } = editor;
  const start = document.getText().indexOf(text);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    document.uri,
    new vscode.Range(document.positionAt(start), document.positionAt(start + text.length)),
    replacement,
  );
  await vscode.workspace.applyEdit(edit);
}

export function problems(uri: vscode.Uri): vscode.Diagnostic[] {
  return vscode.languages.getDiagnostics(uri).filter(({ source }) => source === "Leakline");
}

export function lens(uri: vscode.Uri, title: RegExp, line?: number): Promise<vscode.Command> {
  return eventually(async () => {
    const lenses = await command<vscode.CodeLens[]>("vscode.executeCodeLensProvider", uri);
    const onLine = lenses.filter(({ range }) => line === undefined || range.start.line + 1 === line);
    const found = onLine.find((each) => title.test(each.command?.title ?? ""))?.command;
    if (!found) throw new Error(`No lens ${title} among ${lenses.map((each) => each.command?.title)}`);
    return found;
  });
}

export function click({ command: name, arguments: args = [] }: vscode.Command): Promise<string> {
  return command(name, ...args);
}

/** As Markdown. `line` is from 1. */
export async function hoverAt(uri: vscode.Uri, line: number): Promise<string> {
  const hovers = await command<vscode.Hover[]>("vscode.executeHoverProvider", uri, new vscode.Position(line - 1, 8));
  return hovers.flatMap(({ contents }) => contents.map((each) => (each as vscode.MarkdownString).value)).join("\n");
}

/** An extension cannot see when a quick pick has opened, so this presses Enter until the command is done. */
export async function acceptingFirstChoice<Result>(asking: Promise<Result>): Promise<Result> {
  const timer = setInterval(() => command("workbench.action.acceptSelectedQuickOpenItem"), 500);
  try {
    return await asking;
  } finally {
    clearInterval(timer);
  }
}
