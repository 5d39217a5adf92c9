// The status bar item, and the context keys that menus and the walkthrough depend on.
import * as vscode from "vscode";
import { COMMANDS } from "../../protocol/language-server";
import { noticeText } from "../log";
import type { Services } from "../services";
import { OUTCOME_ICONS } from "./outcome-icons";
import { headlineFor } from "./shown-runs";

const ALARM = new vscode.ThemeColor("statusBarItem.errorBackground");

export function registerStatusBar({ context, runs }: Services): void {
  const item = vscode.window.createStatusBarItem("leakline.status", vscode.StatusBarAlignment.Left);
  item.name = "Leakline";
  item.command = COMMANDS.showPanel;
  const known = new Map<string, unknown>();
  const setContext = (key: string, value: unknown) => {
    if (known.get(key) !== value) void vscode.commands.executeCommand("setContext", `leakline.${key}`, value);
    known.set(key, value);
  };

  const update = () => {
    const live = runs.all.filter((run) => run.live);
    const run = runs.current ?? live.at(-1);
    const headline = run?.result ? headlineFor(run.result) : null;
    setContext("hasRun", run !== undefined);
    setContext("recording", live.length > 0);
    setContext("outcome", run?.live ? undefined : headline?.outcome);
    if (!run) return item.hide();

    let [icon, text] = headline ? [OUTCOME_ICONS[headline.outcome].icon, headline.text] : ["loading~spin", "opening"];
    if (run.live) icon = "loading~spin";
    if (run.live && headline?.outcome !== "leak") text = run.result?.isIdle ? "idle" : "recording";
    if (live.length > 1) text += ` (${live.length} runs)`;
    item.text = `$(${icon}) Memory: ${noticeText(text)}`;
    item.tooltip = `${run.title}\n${headline?.summary ?? ""}\nClick to show the panel.`;
    item.backgroundColor = !run.live && headline?.outcome === "died" ? ALARM : undefined;
    item.show();
  };
  context.subscriptions.push(item, runs.onChange(update));
}
