// Records a program from the editor: from the request to the verdict.
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { baseName, formatQuantity } from "../../core/wording/units";
import type { LaunchRequest } from "../../protocol/launch";
import { prepareLaunch } from "../../runner/launch";
import { guppyStatus } from "../../runner/python/guppy";
import { explainStartFailure } from "../../runner/python/start-failure";
import { describeRequest } from "../../runner/recorded-command";
import { guppyStorage, offerGuppy } from "../commands/guppy";
import type { LiveRun } from "../host";
import { log, showError } from "../log";
import { withCancellableProgress } from "../progress";
import { headlineOf } from "../runs/run-headline";
import type { ShownRun } from "../runs/shown-runs";
import type { Services } from "../services";
import { setting } from "../settings";
import { requireTrust } from "../workspace";
import { pythonFor } from "./interpreter";
import { startProgram } from "./program-terminal";

export interface RecordOptions {
  /** The run to compare with. */
  baseline: string | null;
  signal: AbortSignal;
  onProgress(message: string): void;
}

export async function completeRequest(services: Services, request: LaunchRequest): Promise<LaunchRequest> {
  requireTrust();
  const { cwd } = request;
  const python = request.python ?? (await pythonFor(cwd));
  const guppy = await guppyStatus(python, guppyStorage(services), { distFolder: services.distFolder, cwd });
  const engine = request.engine ?? setting("engine", vscode.Uri.file(cwd));
  return { ...request, python, engine, guppyFolder: guppy.folder ?? undefined };
}

/** With a progress notification. Left out, `baseline` is the program's last run that had a verdict. */
export async function profile(services: Services, request: LaunchRequest, baseline?: string | null): Promise<string> {
  const earlier = baseline === undefined ? await lastRunOf(services, request) : baseline;
  const title = `Profiling ${programName(request)}`;
  const runFile = await withCancellableProgress(title, (signal, onProgress) =>
    record(services, request, { baseline: earlier, signal, onProgress }),
  );
  offerGuppy(services, runFile).catch(showError);
  return runFile;
}

/** Resolves with the run file once the program has ended and the run has its verdict. */
export async function record(services: Services, request: LaunchRequest, options: RecordOptions): Promise<string> {
  const { runs, stored, panels } = services;
  options.onProgress("starting");
  const { runFile, launch, recording } = await start(services, request, options.signal);
  const cancel = () => recording.cancel().catch(showError);
  options.signal.addEventListener("abort", cancel);
  if (options.signal.aborted) void cancel();

  const run = await panels.openLive(runFile, recording, options.baseline);
  const listener = vscode.Disposable.from(
    runs.hold(run),
    runs.onChange((changed) => changed === run && options.onProgress(progressOf(run))),
  );
  try {
    await recording.ended;
    const { analysis } = await runs.analysisOf(run, { final: true });
    log.info(`${run.title}: ${analysis.report.summary} Engine: ${analysis.report.engine}. Run file: ${runFile}`);
    if (analysis.report.engineReason) log.info(analysis.report.engineReason);
  } finally {
    listener.dispose();
    options.signal.removeEventListener("abort", cancel);
  }
  await stored.prune(runs.files);
  const failure = await explainStartFailure(launch, await recording.ended);
  if (failure) throw new UserError(failure);
  return runFile;
}

/** Shows a run that the debug adapter records, as `record` shows its own. */
export async function showLiveRun(services: Services, runFile: string, live: LiveRun): Promise<void> {
  const { stored, panels, runs } = services;
  const request = await stored.requestOf(runFile);
  await panels.openLive(runFile, live, request && (await lastRunOf(services, request)));
  await live.ended;
  await stored.prune(runs.files);
}

/** What is stored is the request as it was made, so that a rerun follows the settings of its own time. */
async function start(services: Services, request: LaunchRequest, signal: AbortSignal) {
  const { stored, distFolder } = services;
  const complete = await completeRequest(services, request);
  await vscode.workspace.saveAll(false);
  const runFile = await stored.create(request);
  try {
    // Any extension can crash the host. The program then goes on in its terminal, and goes on recording.
    const launch = await prepareLaunch(complete, { distFolder, runFile });
    log.info(`Running ${describeRequest(complete)}`);
    const recording = await startProgram(launch, { title: programName(request), distFolder, signal });
    return { runFile, launch, recording };
  } catch (error) {
    await stored.remove(runFile);
    throw error;
  }
}

async function lastRunOf({ stored }: Services, { script, module, cwd, step }: LaunchRequest): Promise<string | null> {
  const found = (await stored.list()).find(
    ({ request, headline }) =>
      request?.script === script &&
      request?.module === module &&
      request?.cwd === cwd &&
      !request.step === !step &&
      headline !== undefined &&
      !["inconclusive", "failed"].includes(headline.outcome),
  );
  return found?.runFile ?? null;
}

function programName({ script, module }: LaunchRequest): string {
  return script ? baseName(script) : (module ?? "");
}

function progressOf({ result }: ShownRun): string {
  const report = result?.analysis?.report;
  if (!result || !report) return "starting";
  const parts = [
    report.loop && formatQuantity(report.loop.iterations, "iteration"),
    report.verdict === "leak" && `${headlineOf(result).text} so far`,
  ];
  return parts.filter(Boolean).join(" · ") || "running";
}
