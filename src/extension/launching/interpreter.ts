// Which Python runs the program: our setting, else the Python extension's choice, else what the runner finds.
import { homedir } from "node:os";
import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { findPython, probeInterpreter } from "../../runner/python/interpreter";
import { log } from "../log";
import { setting } from "../settings";
import { activeFolder, requireTrust } from "../workspace";

export async function pythonFor(folder: string): Promise<string> {
  requireTrust();
  const uri = vscode.Uri.file(folder);
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? folder;
  const configured = setting("python", uri)
    .trim()
    .replace(/^~(?=[\\/])|\$\{userHome\}/g, homedir)
    .replace(/\$\{workspaceFolder\}/g, () => root);
  return configured || (await chosenInPythonExtension(uri)) || findPython(root);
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
