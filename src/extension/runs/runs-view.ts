// The list of past runs.
import * as vscode from "vscode";
import { formatBytes } from "../../core/wording/units";
import { COMMANDS } from "../../protocol/language-server";
import type { Services } from "../services";
import { headlineOf, OUTCOME_ICONS } from "./run-headline";
import { formatWhen, type ListedRun } from "./stored-runs";

export function registerRunsView({ context, runs, stored }: Services): void {
  const changed = new vscode.EventEmitter<void>();
  const isLive = (runFile: string) => Boolean(runs.find(runFile)?.live);
  const view = vscode.window.createTreeView<ListedRun>("leakline.runs", {
    canSelectMany: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (run) => itemOf(run, isLive(run.runFile)),
      async getChildren() {
        const listed = await stored.list();
        const bytes = listed.reduce((sum, run) => sum + run.bytes, 0);
        view.description = bytes > 0 ? `${formatBytes(bytes)} of ${formatBytes(stored.limitBytes)}` : undefined;
        return listed;
      },
    },
  });

  let liveBefore = "";
  context.subscriptions.push(
    view,
    stored.onChange(() => changed.fire()),
    runs.onChange(({ runFile, result, baseline }) => {
      if (result && !result.live) stored.note(runFile, { headline: headlineOf(result), baseline });
      const live = runs.all.flatMap((run) => (run.live ? run.runFile : [])).join();
      if (live !== liveBefore) changed.fire();
      liveBefore = live;
    }),
  );
}

function itemOf({ runFile, title, headline, modifiedAt, bytes, request }: ListedRun, live: boolean): vscode.TreeItem {
  const { icon, color } = headline ? OUTCOME_ICONS[headline.outcome] : { icon: "graph-line", color: undefined };
  const text = live ? "recording" : headline?.text;
  const themeColor = color && !live ? new vscode.ThemeColor(color) : undefined;
  return {
    id: runFile,
    label: title,
    description: [formatWhen(modifiedAt), text].filter(Boolean).join(" · "),
    tooltip: [title, headline?.summary, formatBytes(bytes)].filter(Boolean).join("\n"),
    iconPath: new vscode.ThemeIcon(live ? "loading~spin" : icon, themeColor),
    contextValue: live ? "live" : request ? "recorded" : "imported",
    command: { title: "Open", command: COMMANDS.showPanel, arguments: [runFile] },
  };
}
