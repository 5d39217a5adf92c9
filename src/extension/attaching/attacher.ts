// Records a running process from the editor, and leaves it running.
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import type { AttachRequest } from "../../protocol/attach";
import { attach, listPythonProcesses } from "../../runner/service/attach";
import { followToVerdict, verdictOn } from "../launching/profiler";
import { log, noticeText } from "../log";
import { withCancellableProgress } from "../progress";
import type { AttachedTo } from "../runs/run-store";
import type { LiveRun } from "../runs/shown-runs";
import type { Services } from "../services";
import { type AgreedAttachment, agreeOnAttachment, pickProcess } from "./questions";

/** With a progress notification, whose Cancel detaches. */
export async function attachTo(services: Services, wanted: AttachRequest, baseline: string | null): Promise<string> {
  const agreed = await agreeOnAttachment(services.distFolder, wanted);
  return withCancellableProgress(`Profiling ${titleOf(agreed)}`, async (signal, onProgress) => {
    onProgress("attaching");
    log.info(`Attaching to ${titleOf(agreed)}`);
    const recording = await attach(agreed.request, {
      distFolder: services.distFolder,
      out: { folder: services.stored.writableFolder() },
      signal,
      onNotice: (sentence) => void vscode.window.showWarningMessage(noticeText(sentence)),
    });
    remember(services, recording.runFile, agreed);
    await followToVerdict(services, recording, { baseline, signal, onProgress });
    const { recordingFailure } = await recording.ended;
    if (recordingFailure) throw new UserError(recordingFailure);
    return recording.runFile;
  });
}

/** In place of a rerun, which would start a second copy of a service. A cure restarts it, under another pid. */
export async function attachAgain(
  services: Services,
  { request, commandLine }: AttachedTo,
  changes: Partial<AttachRequest>,
  baseline: string | null,
): Promise<string> {
  const alike = (await listPythonProcesses()).filter((each) => each.commandLine === commandLine);
  const leaders = alike.filter(({ pid }) => !alike.some(({ workers }) => workers.includes(pid)));
  const same = alike.find(({ pid }) => pid === request.pid) ?? (leaders.length === 1 ? leaders[0] : undefined);
  const wanted = same ? { pid: same.pid, workers: request.workers } : { pid: await pickProcess() };
  return attachTo(services, { ...wanted, ...changes }, baseline);
}

/** Shows a run that the debug adapter records, as `attachTo` shows its own. */
export async function showAttachedRun(services: Services, runFile: string, agreed: AgreedAttachment, live: LiveRun) {
  remember(services, runFile, agreed);
  await verdictOn(services, services.panels.openLive(runFile, live, null));
}

function remember({ stored }: Services, runFile: string, agreed: AgreedAttachment): void {
  const { request, process } = agreed;
  stored.note(runFile, { title: titleOf(agreed), attachedTo: { request, commandLine: process.commandLine } });
}

function titleOf({ process }: AgreedAttachment): string {
  return `${process.name} (pid ${process.pid})`;
}
