import * as vscode from "vscode";
import { UserError } from "../core/user-error";

export const log = vscode.window.createOutputChannel("Leakline", { log: true });

/** One that another interpreter may cure. With a `runFile`, that run is then repeated. */
export class InterpreterError extends UserError {
  constructor(
    message: string,
    readonly runFile?: string,
  ) {
    super(message);
  }
}

export function showError(error: unknown): void {
  if (error instanceof vscode.CancellationError) return;
  const isOurs = !(error instanceof UserError);
  const message = error instanceof Error ? error.message : String(error);
  log.error(isOurs && error instanceof Error ? (error.stack ?? message) : message);
  const text = noticeText(isOurs ? `Leakline failed unexpectedly: ${message}` : message);
  // Without a button, a notification is cut to its first line, and the cure comes last.
  const button = error instanceof InterpreterError ? "Choose another interpreter" : "Show log";
  void vscode.window.showErrorMessage(text, button).then((chosen) => {
    if (!chosen) return;
    if (error instanceof InterpreterError)
      void vscode.commands.executeCommand("leakline.chooseInterpreter", error.runFile);
    else log.show();
  });
}

/** A notification makes a link of `[text](command:…)`, and a label an icon of `$(name)`, even in a file's name. */
export function noticeText(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
