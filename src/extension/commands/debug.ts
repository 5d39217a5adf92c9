// The commands that start a session of the memory debugger.
import * as vscode from "vscode";
import { CURRENT_FILE } from "../debugging/configuration";
import { findConfigurations } from "../debugging/launch-json";
import type { Services } from "../services";
import { workspaceFolders } from "../workspace";
import { requestForScript, type ScriptArgument } from "./profile";
import { answerTo, registerCommand } from "./register";

export function registerDebugCommands(services: Services): void {
  registerCommand(services, "leakline.debug", (argument: ScriptArgument) => {
    const { script } = requestForScript(argument);
    const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(script));
    return vscode.debug.startDebugging(folder, { ...CURRENT_FILE, program: script });
  });
  registerCommand(services, "leakline.profileWith", profileWith);
}

/** Records a launch configuration that the workspace already has. */
async function profileWith(): Promise<void> {
  const choices = findConfigurations().map(({ folder, configuration }) => ({
    label: String(configuration.name),
    description: [
      configuration.program ?? configuration.command ?? `-m ${configuration.module}`,
      configuration.args ?? [],
    ]
      .flat()
      .join(" "),
    detail: workspaceFolders().length > 1 ? folder?.name : undefined,
    folder,
    configuration,
  }));
  if (choices.length === 0) {
    const add = await vscode.window.showInformationMessage(
      "This workspace has no Python launch configuration. Add one, or run Profile memory growth on the open file.",
      "Add configuration",
    );
    if (add) await vscode.commands.executeCommand("workbench.action.debug.configure");
    return;
  }
  const options = { title: "Profile memory growth with…", matchOnDescription: true };
  const { folder, configuration } = await answerTo(vscode.window.showQuickPick(choices, options));
  // As a session with no stops, so that the editor fills in variables and inputs, and runs `preLaunchTask`.
  await vscode.debug.startDebugging(folder, configuration, { noDebug: true, suppressDebugView: true });
}
