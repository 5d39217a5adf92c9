// Decides which panel shows a run, brings panels back after a reload, and opens `.leakline` files.
import { existsSync } from "node:fs";
import * as v from "valibot";
import * as vscode from "vscode";
import { PanelState } from "../../protocol/panel";
import { freeColumn } from "../columns";
import { localLibraryRoots } from "../launching/interpreter";
import type { LiveRun, RunDescription, ShownRun } from "../runs/shown-runs";
import { type PanelServices, RunPanel } from "./run-panel";

const PANEL_TYPE = "leakline.panel";
const FILE_EDITOR_TYPE = "leakline.runFile";
const LAST_RUN_KEY = "lastRunInPanel";
const MAX_TITLE_LENGTH = 40;

export class Panels {
  private readonly panels = new Set<RunPanel>();

  constructor(private readonly services: PanelServices) {
    const { subscriptions, workspaceState } = services.context;
    subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, {
        deserializeWebviewPanel: async (panel, state) => {
          // A page that had not loaded yet has saved nothing.
          const runFile = v.is(PanelState, state) ? state.runFile : workspaceState.get<string>(LAST_RUN_KEY);
          if (runFile && existsSync(runFile)) await this.adopt(panel, runFile);
          else panel.dispose();
        },
      }),
      vscode.window.registerCustomEditorProvider(FILE_EDITOR_TYPE, {
        openCustomDocument: (uri) => ({ uri, dispose() {} }),
        resolveCustomEditor: ({ uri }, panel) => this.adopt(panel, uri.fsPath),
      }),
    );
  }

  /** Shows a run's panel and its marks. */
  async open(runFile: string, options: { finding?: string; baseline?: string } = {}): Promise<ShownRun> {
    const run = this.services.runs.show(await this.describe(runFile));
    if (options.baseline) this.services.runs.compare(run, options.baseline);
    this.reveal(run, options.finding);
    return run;
  }

  openLive(runFile: string, live: LiveRun, baseline: string | null): ShownRun {
    const title = this.services.stored.titleOf(runFile);
    const run = this.services.runs.show({ runFile, title, baseline, libraryRoots: [] }, live);
    this.reveal(run);
    return run;
  }

  close(runFile: string): void {
    for (const { panel, run } of this.panels) if (run.runFile === runFile) panel.dispose();
  }

  async describe(runFile: string): Promise<RunDescription> {
    const { runs, stored, distFolder } = this.services;
    const shown = runs.find(runFile);
    if (shown) return shown;
    const { baseline } = stored.notesOn(runFile);
    return {
      runFile,
      title: stored.titleOf(runFile),
      baseline: baseline && existsSync(baseline) ? baseline : null,
      libraryRoots: stored.wasRecordedHere(runFile) ? [] : await localLibraryRoots(distFolder),
    };
  }

  /** One panel serves run after run; only a run that is still being recorded keeps its own. */
  private reveal(run: ShownRun, finding?: string): void {
    const all = [...this.panels];
    const ours = all.filter(({ panel }) => panel.viewType === PANEL_TYPE);
    const target =
      all.find((each) => each.run === run) ??
      ours.find((each) => !each.run.live && each.run.runFile === run.baseline) ??
      ours.findLast((each) => !each.run.live) ??
      this.attach(this.createPanel(ours.at(-1)?.panel.viewColumn), run);
    target.show(run, finding);
    this.name(target);
    void this.services.context.workspaceState.update(LAST_RUN_KEY, run.runFile);
    if (!target.panel.visible) target.panel.reveal(freeColumn(target.panel.viewColumn), true);
  }

  private createPanel(column: vscode.ViewColumn | undefined): vscode.WebviewPanel {
    const viewColumn = freeColumn(column);
    return vscode.window.createWebviewPanel(PANEL_TYPE, "Leakline", { viewColumn, preserveFocus: true });
  }

  private async adopt(panel: vscode.WebviewPanel, runFile: string): Promise<void> {
    let closed = false;
    panel.onDidDispose(() => {
      closed = true;
    });
    const description = await this.describe(runFile);
    if (!closed) this.name(this.attach(panel, this.services.runs.show(description)));
  }

  private attach(panel: vscode.WebviewPanel, run: ShownRun): RunPanel {
    const attached = new RunPanel(panel, run, this.services);
    this.panels.add(attached);
    panel.onDidDispose(() => this.panels.delete(attached));
    return attached;
  }

  private name({ panel, run: { title } }: RunPanel): void {
    if (panel.viewType !== PANEL_TYPE) return;
    panel.title = `Memory: ${title.length > MAX_TITLE_LENGTH ? `${title.slice(0, MAX_TITLE_LENGTH)}…` : title}`;
    panel.iconPath = vscode.Uri.joinPath(this.services.context.extensionUri, "media/gutter/leak.svg");
  }
}
