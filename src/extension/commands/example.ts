// The walkthrough's buttons: a copy of the bundled leak to profile, and its one-line cure.
import { constants, copyFile, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { sourceColumn } from "../columns";
import { profile } from "../launching/profiler";
import type { Services } from "../services";
import { requireTrust } from "../workspace";
import { registerCommand } from "./register";

const NAME = "request_log.py";
const SWITCH = /^REMEMBER_EVERYTHING = \w+/m;

export function registerExampleCommands(services: Services): void {
  const { context, runs } = services;
  const script = join(context.globalStorageUri.fsPath, "example", NAME);

  async function profileExample(leaks: boolean): Promise<string> {
    requireTrust();
    await mkdir(dirname(script), { recursive: true });
    // Only if missing: writing under an open editor would make its next save a conflict.
    await copyFile(context.asAbsolutePath(`examples/${NAME}`), script, constants.COPYFILE_EXCL).catch(() => {});
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(script), {
      preview: false,
      viewColumn: sourceColumn(),
    });
    const { document } = editor;
    const found = SWITCH.exec(document.getText());
    const line = `REMEMBER_EVERYTHING = ${leaks ? "True" : "False"}`;
    if (found && found[0] !== line) {
      const range = new vscode.Range(
        document.positionAt(found.index),
        document.positionAt(found.index + found[0].length),
      );
      await editor.edit((edit) => edit.replace(range, line));
    }
    return profile(services, { script, args: [], cwd: dirname(script) }, leaks ? null : undefined);
  }

  registerCommand(services, "leakline.mendExample", () => profileExample(false));
  registerCommand(services, "leakline.profileExample", async () => {
    const runFile = await profileExample(true);
    if (runs.find(runFile)?.result?.analysis?.report.verdict !== "leak") return;
    const advice = "That is the leak. Now set REMEMBER_EVERYTHING to False, and click Rerun above the marked line.";
    void vscode.window
      .showInformationMessage(advice, "Do it for me")
      .then((chosen) => chosen && vscode.commands.executeCommand("leakline.mendExample"));
  });
  registerCommand(services, "leakline.openWalkthrough", async () => {
    const id = `${context.extension.id}#gettingStarted`;
    // The editor lists walkthroughs when it is first asked about any, too late for that request, which would open
    // its own. So it is first asked about a step that does not exist.
    await vscode.commands.executeCommand("welcome.markStepIncomplete", `${id}#none`).then(undefined, () => {});
    await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  });
}
