import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { isNotebook, placeOfSource } from "../../core/model/source";
import { UserError } from "../../core/user-error";
import { sourceColumn } from "../columns";

/** Opens a line, counted from 1, where it will not cover the panel. */
export async function openSource(source: string, line: number): Promise<void> {
  const { file, cell } = placeOfSource(source);
  const uri = vscode.Uri.file(file);
  const position = new vscode.Position(Math.max(0, line - 1), 0);
  const selection = new vscode.Range(position, position);
  // It need not have been saved.
  const open = vscode.workspace.notebookDocuments.find((notebook) => notebook.uri.fsPath === file);
  if (open && cell) return openCell(open, cell, selection);
  if (/^In\[\d+\]$/.test(file)) throw new UserError(`${file} was typed into the kernel, and is in no notebook.`);
  // Merely asking about \\server\share would connect to a server that a stranger's run file names.
  const mayAsk = isAbsolute(file) && (!/^[\\/]{2}/.test(file) || vscode.workspace.getWorkspaceFolder(uri));
  if (!mayAsk || !existsSync(file)) {
    throw new UserError(
      `${file} has been moved or deleted, or is on another machine. Restore it, or open the folder or select the interpreter that has it.`,
    );
  }
  if (cell && isNotebook(file)) return openCell(await vscode.workspace.openNotebookDocument(uri), cell, selection);
  const showing = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
  await vscode.window.showTextDocument(uri, { selection, viewColumn: showing?.viewColumn ?? sourceColumn() });
}

async function openCell(notebook: vscode.NotebookDocument, number: number, selection: vscode.Range): Promise<void> {
  if (number > notebook.cellCount) throw new UserError(`Cell ${number} has been deleted from the notebook.`);
  const showing = vscode.window.visibleNotebookEditors.find((editor) => editor.notebook === notebook);
  const viewColumn = showing?.viewColumn ?? sourceColumn();
  await vscode.window.showTextDocument(notebook.cellAt(number - 1).document, { selection, viewColumn });
}
