// Records a program from the editor: from the request to the verdict.
import * as vscode from "vscode";
import type { Report } from "../../core/model/report";
import { UserError } from "../../core/user-error";
import { type Headline, progressOf } from "../../core/wording/run-headline";
import { baseName } from "../../core/wording/units";
import type { LaunchRequest } from "../../protocol/launch";
import { describeRequest } from "../../runner/recorded-command";
import { type Recording, record } from "../../runner/service/record";
import { InterpreterError, log, noticeText, showError } from "../log";
import { withCancellableProgress } from "../progress";
import type { LiveRun, ShownRun } from "../runs/shown-runs";
import { storeLimitBytes } from "../runs/workspace-store";
import type { Services } from "../services";
import { completeRequest } from "./completion";
import { offerGuppy } from "./guppy-offer";
import { runInTaskTerminal } from "./program-terminal";

export interface RecordOptions {
  /** The run to compare with. */
  baseline: string | null;
  signal: AbortSignal;
  onProgress(message: string): void;
}

/** With a progress notification. Left out, `baseline` is the program's last run that had a verdict. */
export async function profile(services: Services, request: LaunchRequest, baseline?: string | null): Promise<string> {
  const earlier = baseline === undefined ? await lastRunOf(services, request) : baseline;
  const title = `Profiling ${programName(request)}`;
  const { runFile, report } = await withCancellableProgress(title, (signal, onProgress) =>
    recordToVerdict(services, request, { baseline: earlier, signal, onProgress }),
  );
  offerNextStep(services, runFile, report);
  return runFile;
}

/** Resolves once the program has ended and the run has its verdict. */
export async function recordToVerdict(
  services: Services,
  request: LaunchRequest,
  options: RecordOptions,
): Promise<{ runFile: string; report: Report }> {
  options.onProgress("starting");
  const recording = await start(services, request, options.signal);
  const { runFile } = recording;
  const report = await followToVerdict(services, recording, options);
  const { startFailure, recordingFailure } = await recording.ended;
  // A module cannot start if the interpreter lacks it.
  if (startFailure && request.module) throw new InterpreterError(startFailure, runFile);
  const failure = startFailure ?? recordingFailure;
  if (failure) throw new UserError(failure);
  return { runFile, report };
}

/** Shows a recording that has begun, and cancels it on the signal. */
export async function followToVerdict(
  services: Services,
  recording: Recording,
  { baseline, signal, onProgress }: RecordOptions,
): Promise<Report> {
  const { runFile } = recording;
  const cancel = () => recording.cancel().catch(showError);
  signal.addEventListener("abort", cancel);
  if (signal.aborted) void cancel();

  const run = services.panels.openLive(runFile, recording, baseline);
  const isAttached = services.stored.notesOn(runFile).attachedTo !== undefined;
  const listener = services.runs.onChange(({ result }) => {
    if (result?.runFile !== runFile || !result.analysis) return;
    onProgress(progressOf(result.analysis.report, { isIdle: result.isIdle, isAttached }));
  });
  try {
    return await verdictOn(services, run);
  } finally {
    listener.dispose();
    signal.removeEventListener("abort", cancel);
  }
}

/** Shows a run that the debug adapter records, as `profile` shows its own. */
export async function showLiveRun(
  services: Services,
  runFile: string,
  request: LaunchRequest,
  live: LiveRun,
): Promise<void> {
  services.stored.remember(runFile, request);
  const run = services.panels.openLive(runFile, live, await lastRunOf(services, request));
  offerNextStep(services, runFile, await verdictOn(services, run));
}

/** Whether a later run can be judged against this one. A slip such as a syntax error says nothing of the leak. */
export function isFitBaseline({ outcome }: Headline): boolean {
  return !["inconclusive", "unconfirmed", "crashed", "failed"].includes(outcome);
}

export function programName({ script, module, command }: LaunchRequest): string {
  return module ?? baseName(script ?? command ?? "");
}

async function start(services: Services, request: LaunchRequest, signal: AbortSignal): Promise<Recording> {
  const { stored, distFolder } = services;
  await vscode.workspace.saveAll(false);
  const complete = await completeRequest(services, request);
  log.info(`Running ${describeRequest(complete)}`);
  // Any extension can crash the host. The program then goes on in its terminal, and goes on recording.
  const recording = await record(complete, {
    distFolder,
    out: { folder: stored.writableFolder() },
    console: { kind: "terminal", signal, open: (argv) => runInTaskTerminal(argv, programName(request), request.cwd) },
    onNotice: (sentence) => void vscode.window.showWarningMessage(noticeText(sentence)),
  });
  stored.remember(recording.runFile, request);
  return recording;
}

export async function verdictOn({ runs, stored }: Services, run: ShownRun): Promise<Report> {
  const { report } = (await runs.analysisOf(run, { final: true })).analysis;
  log.info(`${run.title}: ${report.summary} Engine: ${report.engine}. Run file: ${run.runFile}`);
  if (report.engineReason) log.info(report.engineReason);
  await stored.prune(storeLimitBytes(), [run.runFile, ...runs.files]);
  return report;
}

function offerNextStep(services: Services, runFile: string, report: Report): void {
  if (report.crash?.lacksModule) showError(new InterpreterError(report.summary, runFile));
  else offerGuppy(services, runFile, report).catch(showError);
}

/** One with the same arguments and configuration if there is one, since only that can prove a fix. */
async function lastRunOf({ stored }: Services, wanted: LaunchRequest): Promise<string | null> {
  const program = (request: LaunchRequest) =>
    [request.script, request.module, request.command, request.cwd, !request.step].join("\0");
  const setUp = ({ label, args }: LaunchRequest) => [label, ...args].join("\0");
  const earlier = (await stored.list()).flatMap(({ runFile, request, headline }) =>
    request && program(request) === program(wanted) && headline && isFitBaseline(headline) ? { runFile, request } : [],
  );
  const alike = earlier.find(({ request }) => setUp(request) === setUp(wanted));
  // The arguments of `uv run` or of pytest say which program runs.
  const argumentsNameProgram = wanted.command !== undefined || wanted.module === "pytest";
  return (alike ?? (argumentsNameProgram ? undefined : earlier[0]))?.runFile ?? null;
}
