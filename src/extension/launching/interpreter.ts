// Which Python runs the program: our setting, else the Python extension's choice, else what the runner finds.
import { homedir } from "node:os";
import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { findPython, probeInterpreter } from "../../runner/python/interpreter";
import { log } from "../log";
import { setting, withVariablesFilledIn } from "../settings";
import { activeFolder, requireTrust } from "../workspace";

export async function pythonFor(folder: string): Promise<string> {
  requireTrust();
  const uri = vscode.Uri.file(folder);
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? folder;
  const configured = withVariablesFilledIn(setting("python", uri), uri);
  return configured || (await chosenInPythonExtension(uri)) || findPython(root);
}

/** In the place that `pythonFor` reads it from. Resolves with the new one, if another has been chosen. */
export async function chooseInterpreter(folder: string): Promise<string | null> {
  const uri = vscode.Uri.file(folder);
  const before = await pythonFor(folder).catch(() => "");
  if (!setting("python", uri) && vscode.extensions.getExtension(PVSC_EXTENSION_ID)) {
    await vscode.commands.executeCommand("python.setInterpreter");
  } else {
    const python = await vscode.window.showInputBox({
      title: "Choose the interpreter",
      prompt: "The path of a Python, or its environment's folder. It is saved as the leakline.python setting.",
      value: before,
      ignoreFocusOut: true,
    });
    const { WorkspaceFolder, Global } = vscode.ConfigurationTarget;
    const target = vscode.workspace.getWorkspaceFolder(uri) ? WorkspaceFolder : Global;
    if (python) await vscode.workspace.getConfiguration("leakline", uri).update("python", python, target);
  }
  const chosen = await pythonFor(folder);
  return chosen === before ? null : chosen;
}

/** Where the local libraries are, for paths from another machine. None if no Python may or can be asked. */
export async function localLibraryRoots(distFolder: string): Promise<string[]> {
  if (!vscode.workspace.isTrusted) return [];
  try {
    const folder = activeFolder() ?? homedir();
    return (await probeInterpreter(await pythonFor(folder), distFolder, folder)).libraryRoots;
  } catch (error) {
    log.info(`Library paths are left as recorded: ${(error as Error).message}`);
    return [];
  }
}

async function chosenInPythonExtension(folder: vscode.Uri): Promise<string | undefined> {
  if (!vscode.extensions.getExtension(PVSC_EXTENSION_ID)) return undefined;
  try {
    const { environments } = await PythonExtension.api();
    const environment = await environments.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
    return environment?.executable.uri?.fsPath;
  } catch (error) {
    log.warn(`The Python extension did not name an interpreter: ${(error as Error).message}`);
    return undefined;
  }
}
