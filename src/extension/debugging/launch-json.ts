// The workspace's Python configurations in launch.json, as they are now.
import * as vscode from "vscode";

export const DEBUG_TYPE = "leakline";
const PYTHON_TYPES = new Set(["debugpy", "python", DEBUG_TYPE]);

export interface FoundConfiguration {
  folder: vscode.WorkspaceFolder | undefined;
  /** Of our type, whichever it has in the file. */
  configuration: vscode.DebugConfiguration;
}

export function findConfigurations(): FoundConfiguration[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const inspect = (scope?: vscode.Uri) =>
    vscode.workspace.getConfiguration("launch", scope).inspect<vscode.DebugConfiguration[]>("configurations");
  const sources = [
    ...folders.map((folder) => ({ folder, list: inspect(folder.uri)?.workspaceFolderValue })),
    { folder: undefined, list: vscode.workspace.workspaceFile && inspect()?.workspaceValue },
    { folder: folders[0], list: inspect()?.globalValue },
  ];
  return sources.flatMap(({ folder, list }) =>
    (Array.isArray(list) ? list : [])
      .filter((configuration) => PYTHON_TYPES.has(configuration?.type) && configuration.request === "launch")
      .filter(({ program, module, command }) => program || module || command)
      .map((configuration) => ({ folder, configuration: asLeakline(configuration) })),
  );
}

export function findConfiguration(name: string, folderPath: string | undefined): FoundConfiguration | undefined {
  return findConfigurations().find(
    ({ folder, configuration }) => configuration.name === name && folder?.uri.fsPath === folderPath,
  );
}

/** debugpy's short names for its commands mean something only in a configuration of its own type. */
function asLeakline(configuration: vscode.DebugConfiguration): vscode.DebugConfiguration {
  const text = JSON.stringify(configuration).replaceAll("{command:pickArgs}", "{command:debugpy.pickArgs}");
  const { pythonPath, ...rest } = JSON.parse(text);
  return { python: pythonPath, ...rest, type: DEBUG_TYPE };
}
