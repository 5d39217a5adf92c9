// What the user is asked before Leakline enters a running process.
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { formatBytes, formatQuantity } from "../../core/wording/units";
import type { AttachRequest } from "../../protocol/attach";
import { examineTarget, listPythonProcesses, type PythonProcess } from "../../runner/service/attach";
import { answerTo } from "../commands/register";
import { noticeText } from "../log";
import { setting } from "../settings";
import { activeFolder, requireTrust } from "../workspace";

const TRACEMALLOC_STAYS =
  "tracemalloc cannot be stopped safely: the program would stay several times slower, and use more memory, until it ends.";

export interface AgreedAttachment {
  request: AttachRequest;
  process: PythonProcess;
}

export async function pickProcess(): Promise<number> {
  requireTrust();
  const processes = await listPythonProcesses();
  if (processes.length === 0) {
    throw new UserError("No Python process of yours is running on this machine. Start the program, then attach.");
  }
  const workers = new Set(processes.flatMap((process) => process.workers));
  const items = processes.map(({ pid, name, commandLine, resident, workers: own }) => ({
    label: `${workers.has(pid) ? "$(indent) " : ""}${noticeText(name)}`,
    description: [`pid ${pid}`, formatBytes(resident), own.length > 0 && formatQuantity(own.length, "worker")]
      .filter(Boolean)
      .join(" · "),
    detail: noticeText(commandLine),
    pid,
  }));
  const options = {
    title: "Attach to a process",
    placeHolder: "A name, pid or argument. The process keeps running afterwards.",
    matchOnDescription: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
  };
  return (await answerTo(vscode.window.showQuickPick(items, options))).pid;
}

/** Fills in the settings, and asks what `wanted` leaves open. It touches no process. */
export async function agreeOnAttachment(distFolder: string, wanted: AttachRequest): Promise<AgreedAttachment> {
  requireTrust();
  const folder = activeFolder();
  const scope = folder === undefined ? undefined : vscode.Uri.file(folder);
  const { process, warning } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: `Looking at process ${wanted.pid}` },
    () => examineTarget(wanted.pid, distFolder),
  );
  const workers = wanted.workers ?? (await askAboutWorkers(process));
  let engine = wanted.engine ?? setting("engine", scope);
  if (engine === "tracemalloc" || (engine === "auto" && warning)) {
    const question = `Attach to ${process.name} with tracemalloc?`;
    const detail = warning ?? TRACEMALLOC_STAYS;
    await answerTo(vscode.window.showWarningMessage(question, { modal: true, detail }, "Attach"));
    engine = "tracemalloc";
  }
  const ownPackages = wanted.ownPackages ?? setting("ownPackages", scope);
  return { request: { ...wanted, workers, engine, ownPackages }, process };
}

async function askAboutWorkers({ name, pid, workers }: PythonProcess): Promise<boolean> {
  if (workers.length === 0) return false;
  const items = [
    {
      label: `With its ${formatQuantity(workers.length, "worker")}`,
      description: "and those that it forks later",
      takesWorkers: true,
    },
    { label: "Only this process", description: `pid ${pid}`, takesWorkers: false },
  ];
  const options = { title: noticeText(`Attach to ${name}`), ignoreFocusOut: true };
  return (await answerTo(vscode.window.showQuickPick(items, options))).takesWorkers;
}
