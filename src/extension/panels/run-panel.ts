// One heap-trend panel: the page around src/webview, and the messages to and from it.
import { randomBytes } from "node:crypto";
import * as v from "valibot";
import * as vscode from "vscode";
import type { Finding } from "../../core/model/report";
import { type Site, siteKey } from "../../core/model/stacks";
import { LOCATE_SITE } from "../../protocol/language-server";
import { FromPanel, type PanelView, type ToPanel } from "../../protocol/panel";
import type { LanguageServer } from "../language-client";
import { showError } from "../log";
import type { RunStore } from "../runs/run-store";
import type { ShownRun, ShownRuns } from "../runs/shown-runs";
import { formatWhen } from "../runs/workspace-store";
import { openSource } from "../source/open-source";

export interface PanelServices {
  context: vscode.ExtensionContext;
  distFolder: string;
  server: LanguageServer;
  runs: ShownRuns;
  stored: RunStore;
}

export class RunPanel {
  private hold: vscode.Disposable;
  private ready = false;
  private wantedFinding: string | undefined;

  constructor(
    readonly panel: vscode.WebviewPanel,
    public run: ShownRun,
    private readonly services: PanelServices,
  ) {
    const { context, runs } = services;
    const dist = vscode.Uri.joinPath(context.extensionUri, "dist");
    this.hold = runs.hold(run);
    const listeners = [
      runs.onChange((changed) => changed === this.run && this.send()),
      panel.webview.onDidReceiveMessage((message) => this.receive(message).catch(showError)),
      panel.onDidChangeViewState(() => {
        // A hidden page is thrown away, and says "ready" again when it is back.
        if (!panel.visible) this.ready = false;
        if (panel.active && runs.current !== this.run) runs.show(this.run);
      }),
    ];
    panel.onDidDispose(() => {
      this.ready = false;
      vscode.Disposable.from(...listeners, this.hold).dispose();
    });
    panel.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    panel.webview.html = page(panel.webview, dist);
  }

  show(run: ShownRun, finding?: string): void {
    const earlier = this.hold;
    this.hold = this.services.runs.hold(run);
    this.run = run;
    this.wantedFinding = finding;
    earlier.dispose();
    this.send();
  }

  private send(): void {
    if (!this.ready) return;
    this.post({ type: "show", view: viewOf(this.run, this.services.stored) });
    if (this.wantedFinding) this.post({ type: "selectFinding", id: this.wantedFinding });
    this.wantedFinding = undefined;
  }

  private post(message: ToPanel): void {
    void this.panel.webview.postMessage(message);
  }

  private async receive(json: unknown): Promise<void> {
    const message = v.parse(FromPanel, json);
    const { runFile } = this.run;
    if (message.type === "ready") {
      this.ready = true;
      this.send();
    } else if (message.type === "openSource") {
      const { file, line } = message;
      const now = await this.services.server.ask(LOCATE_SITE, {
        runFile: runFileNaming(this.run, message),
        file,
        line,
      });
      await openSource(now.file, now.line);
    } else {
      await vscode.commands.executeCommand(`leakline.${message.action}`, runFile);
    }
  }
}

export function viewOf(run: Omit<ShownRun, "marked">, stored: RunStore): PanelView {
  const { runFile, title, result } = run;
  // A notebook is also compared with itself, as it was before an edit.
  const earlier =
    result?.baseline && [run.baseline, runFile].includes(result.baseline.runFile) ? result.baseline : null;
  return {
    runFile,
    title,
    running: run.live !== null || (result?.live ?? false),
    idle: result?.isIdle ?? false,
    attached: stored.notesOn(runFile).attachedTo !== undefined,
    analysis: result?.analysis ?? null,
    error: result?.error ?? null,
    baseline: earlier && {
      title: `${stored.titleOf(earlier.runFile)} (${earlier.runFile === runFile ? "before the edit" : formatWhen(earlier.analysis.report.run.startedAt)})`,
      analysis: earlier.analysis,
      comparison: earlier.comparison,
    },
    changedFiles: result?.changedFiles ?? [],
  };
}

/** The line of a leak that is gone is numbered as in the earlier run. */
function runFileNaming({ runFile, result }: ShownRun, site: Site): string {
  const names = (finding: Finding | null) =>
    finding && [finding.userSite, ...finding.sites].some((each) => each && siteKey(each) === siteKey(site));
  if (!result?.baseline || result.analysis?.report.findings.some(names)) return runFile;
  return result.baseline.comparison.changes.some(({ before }) => names(before)) ? result.baseline.runFile : runFile;
}

function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomBytes(16).toString("hex");
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Leakline</title>
<link rel="stylesheet" href="${asset("webview.css")}">
</head>
<body>
<div id="root"></div>
<script nonce="${nonce}" src="${asset("webview.js")}"></script>
</body>
</html>`;
}
