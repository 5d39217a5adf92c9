// guppy3 goes into the extension's own storage, never into the user's environment.
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { guppyStatus, installGuppy } from "../../runner/python/guppy";
import { pythonFor } from "../launching/interpreter";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { setting } from "../settings";
import { activeFolder, requireTrust } from "../workspace";
import { registerCommand } from "./register";

const OFFERED_KEY = "guppyOfferedFor";

export function guppyStorage({ context }: Services): string {
  return join(context.globalStorageUri.fsPath, "guppy");
}

export function registerGuppyCommands(services: Services): void {
  registerCommand(services, "leakline.installGuppy", async (runFile?: unknown) => {
    requireTrust();
    const { python, cwd } = await interpreterOf(services, runFile);
    await withCancellableProgress("Installing guppy3 into Leakline's own storage", (signal) =>
      installGuppy(python, guppyStorage(services), { distFolder: services.distFolder, cwd, signal }),
    );
    void vscode.window.showInformationMessage("guppy3 is ready, and the next run will use it.");
  });
}

/** Once for each interpreter, and only after a leak that it would have looked into. */
export async function offerGuppy(services: Services, runFile: string): Promise<void> {
  const report = services.runs.find(runFile)?.result?.analysis?.report;
  if (!setting("offerGuppy") || report?.census?.method !== "gc" || report.verdict !== "leak") return;
  const { globalState } = services.context;
  const { python, cwd } = await interpreterOf(services, runFile);
  const offered = globalState.get<string[]>(OFFERED_KEY, []);
  const isTheExample = cwd.startsWith(services.context.globalStorageUri.fsPath);
  if (offered.includes(python) || isTheExample) return;
  const { ok, requirement } = await guppyStatus(python, guppyStorage(services), {
    distFolder: services.distFolder,
    cwd,
  });
  if (ok || !requirement) return;

  await globalState.update(OFFERED_KEY, [...offered, python]);
  const offer = `guppy3 sees more of the heap than Python's collector does. Install it into Leakline's own storage? Your environment stays as it is.`;
  if (await vscode.window.showInformationMessage(offer, "Install")) {
    await vscode.commands.executeCommand("leakline.installGuppy", runFile);
  }
}

/** Never the interpreter that a run file names, since that file may be a stranger's. */
async function interpreterOf({ stored }: Services, runFile: unknown): Promise<{ python: string; cwd: string }> {
  const request = typeof runFile === "string" ? await stored.requestOf(runFile) : null;
  const cwd = request?.cwd ?? activeFolder() ?? homedir();
  return { python: request?.python ?? (await pythonFor(cwd)), cwd };
}
