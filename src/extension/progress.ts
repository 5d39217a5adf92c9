import * as vscode from "vscode";
import { noticeText } from "./log";

/** A notification with a Cancel button. A task that fails once cancelled ends quietly. */
export function withCancellableProgress<Result>(
  title: string,
  task: (
    signal: AbortSignal,
    onProgress: (message: string) => void,
    token: vscode.CancellationToken,
  ) => Promise<Result>,
): Thenable<Result> {
  const options = { location: vscode.ProgressLocation.Notification, title: noticeText(title), cancellable: true };
  return vscode.window.withProgress(options, async (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    try {
      return await task(controller.signal, (message) => progress.report({ message: noticeText(message) }), token);
    } catch (error) {
      throw token.isCancellationRequested ? new vscode.CancellationError() : error;
    }
  });
}
