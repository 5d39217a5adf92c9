import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { sourceColumn } from "../columns";

/** Opens a line, counted from 1, where it will not cover the panel. */
export async function openSource(file: string, line: number): Promise<void> {
  const uri = vscode.Uri.file(file);
  // Merely asking about \\server\share would connect to a server that a stranger's run file names.
  const mayAsk = isAbsolute(file) && (!/^[\\/]{2}/.test(file) || vscode.workspace.getWorkspaceFolder(uri));
  if (!mayAsk || !existsSync(file)) {
    throw new UserError(
      `${file} has been moved or deleted, or is on another machine. Restore it, or open the folder or select the interpreter that has it.`,
    );
  }
  const position = new vscode.Position(Math.max(0, line - 1), 0);
  const selection = new vscode.Range(position, position);
  const showing = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
  await vscode.window.showTextDocument(uri, { selection, viewColumn: showing?.viewColumn ?? sourceColumn() });
}
