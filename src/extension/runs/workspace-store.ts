// Where this workspace's past runs are kept, and how much room they have.
import { join } from "node:path";
import * as vscode from "vscode";
import { log } from "../log";
import { setting } from "../settings";
import { workspaceFolders } from "../workspace";
import { digestOf, RunStore } from "./run-store";

export function openWorkspaceStore({ globalStorageUri, storageUri }: vscode.ExtensionContext): RunStore {
  // Not in `storageUri`, which differs for a second window on the workspace, and after a reconnect.
  const workspace = vscode.workspace.workspaceFile?.path ?? workspaceFolders()[0] ?? "";
  const store = new RunStore(join(globalStorageUri.fsPath, "workspaces", digestOf(workspace)));
  const ofFirstRelease = join((storageUri ?? globalStorageUri).fsPath, "runs");
  store.takeOver(ofFirstRelease).catch((error) => log.warn(`Past runs were left in ${ofFirstRelease}: ${error}`));
  return store;
}

export function storeLimitBytes(): number {
  return setting("storedRunsLimit") * 1024 * 1024;
}

/** `14:32` today, and otherwise with the date. */
export function formatWhen(seconds: number): string {
  const date = new Date(seconds * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(vscode.env.language, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}
