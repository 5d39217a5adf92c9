// The notebooks that are being recorded.
import * as vscode from "vscode";
import { baseName } from "../../core/wording/units";
import type { Recording } from "../../runner/service/record";
import { isFitBaseline, verdictOn } from "../launching/profiler";
import { showError } from "../log";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { requireTrust } from "../workspace";
import { recordKernel } from "./kernel-recording";
import { fileOf } from "./listed-cells";

export class NotebookRecordings {
  private readonly recordings = new Map<vscode.NotebookDocument, Promise<Recording>>();

  constructor(private readonly services: Services) {
    services.context.subscriptions.push(
      vscode.window.onDidChangeActiveNotebookEditor(() => this.tellToolbar()),
      vscode.workspace.onDidCloseNotebookDocument((notebook) => this.stop(notebook).catch(showError)),
    );
  }

  /** The one that is going on, or else a new one. Throws UserError. */
  start(notebook: vscode.NotebookDocument): Promise<Recording> {
    const going = this.recordings.get(notebook);
    if (going) return going;
    const starting = this.begin(notebook);
    this.recordings.set(notebook, starting);
    this.tellToolbar();
    const forget = () => {
      this.recordings.delete(notebook);
      this.tellToolbar();
    };
    starting.then(({ ended }) => ended).then(forget, forget);
    return starting;
  }

  async stop(notebook: vscode.NotebookDocument): Promise<void> {
    const recording = await this.recordings.get(notebook)?.catch(() => null);
    await recording?.cancel();
    if (recording) this.recordings.delete(notebook);
  }

  private async begin(notebook: vscode.NotebookDocument): Promise<Recording> {
    requireTrust();
    const { services } = this;
    const file = fileOf(notebook);
    const last = (await services.stored.list()).find(
      ({ request, headline }) => request?.inKernel && request.script === file && headline && isFitBaseline(headline),
    );
    // Two sittings run different cells, so only a leak is worth comparing.
    const baseline = last?.headline?.outcome === "leak" ? last.runFile : null;
    const recording = await withCancellableProgress(`Profiling ${baseName(file)}`, (_signal, onProgress, token) => {
      onProgress("waiting for the kernel, which finishes its cells first");
      return recordKernel(services, notebook, token);
    });
    const run = services.panels.openLive(recording.runFile, recording, baseline);
    verdictOn(services, run).catch(showError);
    return recording;
  }

  private tellToolbar(): void {
    const notebook = vscode.window.activeNotebookEditor?.notebook;
    // With the panel in focus, the toolbar of the notebook beside it stays as it was.
    const isRecorded = notebook ? this.recordings.has(notebook) : this.recordings.size > 0;
    void vscode.commands.executeCommand("setContext", "leakline.notebookIsRecorded", isRecorded);
  }
}
