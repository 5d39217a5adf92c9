// The list of past runs.
import { unwatchFile, watchFile } from "node:fs";
import * as vscode from "vscode";
import { formatBytes } from "../../core/wording/units";
import { COMMANDS } from "../../protocol/language-server";
import { isBeingRecorded } from "../../runner/store/recorders";
import type { Services } from "../services";
import { OUTCOME_ICONS } from "./outcome-icons";
import type { StoredRun } from "./run-store";
import { headlineFor } from "./shown-runs";
import { formatWhen, storeLimitBytes } from "./workspace-store";

const POLL_INTERVAL_MS = 1000;

/** `live` is being recorded by this window, and `elsewhere` by another, or by a program that outlived its window. */
type Row = StoredRun & { recording: "live" | "elsewhere" | null };

export function registerRunsView(services: Services): void {
  const { context, runs, stored } = services;
  const changed = new vscode.EventEmitter<void>();
  const refresh = () => changed.fire();
  let judging = false;
  let recheck: NodeJS.Timeout | undefined;

  async function rowOf(run: StoredRun): Promise<Row> {
    const isLive = Boolean(runs.find(run.runFile)?.live);
    const recording = isLive ? "live" : !run.headline && (await isBeingRecorded(run.runFile)) ? "elsewhere" : null;
    return { ...run, recording };
  }

  /** A run that ended with no window watching, as at a reload, has no verdict yet. */
  async function judge(rows: Row[]): Promise<void> {
    if (judging) return;
    judging = true;
    for (const { runFile, title, baseline = null } of rows) {
      await runs.analysisOf({ runFile, title, baseline, libraryRoots: [] }).catch(() => {});
    }
    judging = false;
  }

  const view = vscode.window.createTreeView<Row>("leakline.runs", {
    canSelectMany: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: itemOf,
      async getChildren() {
        const rows = await Promise.all((await stored.list()).map(rowOf));
        const bytes = rows.reduce((sum, run) => sum + run.bytes, 0);
        view.description = bytes > 0 ? `${formatBytes(bytes)} of ${formatBytes(storeLimitBytes())}` : undefined;
        void judge(rows.filter(({ headline, recording, bytes }) => !headline && !recording && bytes > 0));
        clearTimeout(recheck);
        if (rows.some(({ recording }) => recording === "elsewhere")) recheck = setTimeout(refresh, POLL_INTERVAL_MS);
        return rows;
      },
    },
  });

  // Any window may add, judge or delete a run, and each of those changes the folder's own time.
  watchFile(stored.folder, { interval: POLL_INTERVAL_MS, persistent: false }, refresh);
  let liveBefore = "";
  context.subscriptions.push(
    view,
    new vscode.Disposable(() => unwatchFile(stored.folder, refresh)),
    runs.onChange(async ({ runFile, result, baseline }) => {
      const live = runs.all.flatMap((run) => (run.live ? run.runFile : [])).join();
      if (live !== liveBefore) refresh();
      liveBefore = live;
      if (!result || result.live) return;
      const hasEnded = result.analysis?.report.run.exit || !(await isBeingRecorded(runFile));
      if (hasEnded) stored.note(runFile, { headline: headlineFor(result), baseline });
    }),
  );
}

function itemOf({ runFile, title, headline, modifiedAt, bytes, request, attachedTo, recording }: Row): vscode.TreeItem {
  const { icon, color } = headline ? OUTCOME_ICONS[headline.outcome] : { icon: "graph-line", color: undefined };
  const themeColor = color && !recording ? new vscode.ThemeColor(color) : undefined;
  return {
    id: runFile,
    label: title,
    // The outcome first, since a narrow side bar clips the end.
    description: [recording ? "recording" : headline?.text, formatWhen(modifiedAt)].filter(Boolean).join(" · "),
    tooltip: [title, headline?.summary, formatBytes(bytes)].filter(Boolean).join("\n"),
    iconPath: new vscode.ThemeIcon(recording ? "loading~spin" : icon, themeColor),
    contextValue: recording === "live" ? "live" : request || attachedTo ? "recorded" : "imported",
    command: { title: "Open", command: COMMANDS.showPanel, arguments: [runFile] },
  };
}
