// The settings that package.json describes, with their types.
import { homedir } from "node:os";
import * as vscode from "vscode";
import type { EngineChoice } from "../protocol/launch";

interface Settings {
  python: string;
  engine: EngineChoice;
  ownPackages: string[];
  testRuns: number;
  storedRunsLimit: number;
  annotations: boolean;
  gutterIcons: boolean;
  profileLens: boolean;
  offerGuppy: boolean;
}

export function setting<Name extends keyof Settings>(name: Name, scope?: vscode.Uri): Settings[Name] {
  return vscode.workspace.getConfiguration("leakline", scope).get(name) as Settings[Name];
}

/** For a setting that names a path. */
export function withVariablesFilledIn(path: string, scope: vscode.Uri): string {
  const root = vscode.workspace.getWorkspaceFolder(scope)?.uri.fsPath ?? scope.fsPath;
  return path
    .trim()
    .replace(/^~(?=[\\/])|\$\{userHome\}/g, homedir)
    .replace(/\$\{workspaceFolder\}/g, () => root);
}

export function onSettingsChange(listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("leakline") && listener());
}
