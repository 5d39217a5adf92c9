// Offers guppy3 after a leak that it would have looked into.
import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Report } from "../../core/model/report";
import { guppyStatus } from "../../runner/python/guppy";
import type { Services } from "../services";
import { setting } from "../settings";
import { activeFolder } from "../workspace";
import { guppyStorage } from "./completion";
import { pythonFor } from "./interpreter";

const OFFERED_KEY = "guppyOfferedFor";

/** Once for each interpreter. */
export async function offerGuppy(services: Services, runFile: string, report: Report): Promise<void> {
  if (!setting("offerGuppy") || report.census?.method !== "gc" || report.verdict !== "leak") return;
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
export async function interpreterOf({ stored }: Services, runFile: unknown): Promise<{ python: string; cwd: string }> {
  const request = typeof runFile === "string" ? stored.requestOf(runFile) : null;
  const cwd = request?.cwd ?? activeFolder() ?? homedir();
  return { python: request?.python ?? (await pythonFor(cwd)), cwd };
}
