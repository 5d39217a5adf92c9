import * as v from "valibot";
import * as vscode from "vscode";
import { isNotebook } from "../../core/model/source";
import { UserError } from "../../core/user-error";
import { COMMANDS } from "../../protocol/language-server";
import { registerCommand } from "../commands/register";
import type { Services } from "../services";
import { registerCellStatus } from "./cell-status";
import { judgeCell } from "./judge-cell";
import { NotebookRecordings } from "./recordings";

const PROFILE_NOTEBOOK = "leakline.profileNotebook";
/** What a notebook's toolbar passes. */
const FromToolbar = v.object({
  notebookEditor: v.object({ notebookUri: v.custom<vscode.Uri>((uri) => uri instanceof vscode.Uri) }),
});

export function registerNotebooks(services: Services): void {
  const recordings = new NotebookRecordings(services);
  registerCellStatus(services);
  registerCommand(services, PROFILE_NOTEBOOK, async (argument?: unknown, isAnew?: unknown) => {
    const notebook = await requireNotebook(argument);
    if (isAnew === true) await recordings.stop(notebook);
    return (await recordings.start(notebook)).runFile;
  });
  registerCommand(services, "leakline.stopNotebook", async (argument?: unknown) =>
    recordings.stop(await requireNotebook(argument)),
  );
  registerCommand(services, COMMANDS.judgeCell, (argument?: unknown) =>
    judgeCell(services, recordings, cellOf(argument)),
  );
}

/** Whether a command that takes a script has been given a notebook, or has been run from one. */
export function meansNotebook(argument: unknown): boolean {
  const uri = uriOf(argument);
  return uri ? isNotebook(uri.path) || v.is(FromToolbar, argument) : vscode.window.activeNotebookEditor !== undefined;
}

/** Resolves with the run file once the kernel is being recorded. `isAnew` first ends a recording that is going on. */
export function profileNotebook(argument: unknown, isAnew = false): Thenable<string> {
  return vscode.commands.executeCommand<string>(PROFILE_NOTEBOOK, argument, isAnew);
}

function uriOf(argument: unknown): vscode.Uri | undefined {
  if (typeof argument === "string") return vscode.Uri.parse(argument);
  if (argument instanceof vscode.Uri) return argument;
  return v.is(FromToolbar, argument) ? argument.notebookEditor.notebookUri : undefined;
}

async function requireNotebook(argument: unknown): Promise<vscode.NotebookDocument> {
  const uri = uriOf(argument);
  const { activeNotebookEditor, visibleNotebookEditors } = vscode.window;
  const notebook = uri
    ? vscode.workspace.notebookDocuments.find((each) => each.uri.path === uri.path)
    : (activeNotebookEditor ?? visibleNotebookEditors[0])?.notebook;
  if (!notebook) throw new UserError("That notebook is not open. Open it and run a cell, then profile it.");
  return notebook;
}

/** A lens gives the cell's URI, a cell's menu the cell, and the palette nothing. */
function cellOf(argument: unknown): vscode.NotebookCell {
  const cells = vscode.workspace.notebookDocuments.flatMap((notebook) => notebook.getCells());
  const editor = vscode.window.activeNotebookEditor;
  const cell =
    argument === undefined
      ? editor?.notebook.getCells(editor.selection)[0]
      : cells.find((each) => each === argument || each.document.uri.toString() === argument);
  if (cell?.kind !== vscode.NotebookCellKind.Code)
    throw new UserError("No cell of code is selected. Select one first.");
  return cell;
}
