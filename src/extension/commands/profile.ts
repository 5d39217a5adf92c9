// Profile memory growth, and the ways to run it again.
import { homedir } from "node:os";
import * as v from "valibot";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { COMMANDS, LOCATE } from "../../protocol/language-server";
import type { LaunchRequest } from "../../protocol/launch";
import { splitArguments } from "../../runner/launch-configuration";
import { describeRequest, requestToRepeat } from "../../runner/recorded-command";
import { attachAgain } from "../attaching/attacher";
import { withPresentConfiguration } from "../debugging/present-request";
import { chooseInterpreter, pythonFor } from "../launching/interpreter";
import { isFitBaseline, profile, programName } from "../launching/profiler";
import { noticeText } from "../log";
import { meansNotebook, profileNotebook } from "../notebooks/register";
import type { Services } from "../services";
import { activeFolder, folderOf, requireTrust } from "../workspace";
import { answerTo, type RunArgument, registerCommand, runFileOf } from "./register";

/** A menu passes a Uri, and a CodeLens its text. */
export type ScriptArgument = vscode.Uri | string | undefined;

export function registerProfileCommands(services: Services): void {
  registerCommand(services, COMMANDS.profile, (script: ScriptArgument) =>
    meansNotebook(script) ? profileNotebook(script) : profile(services, requestForScript(script)),
  );
  // A caller may give the arguments, after the script.
  registerCommand(services, "leakline.profileWithArguments", async (script: ScriptArgument, args?: unknown) => {
    const request = requestForScript(script);
    if (v.is(v.array(v.string()), args)) return profile(services, { ...request, args });
    const last = (await services.stored.list()).find((run) => run.request?.script === request.script);
    return profile(services, { ...request, args: await askForArguments(request.script, last?.request?.args ?? []) });
  });
  registerCommand(services, COMMANDS.rerun, (run: RunArgument) => rerun(services, runFileOf(services, run), {}));
  registerCommand(services, COMMANDS.rerunWithTracemalloc, (run: RunArgument) =>
    rerun(services, runFileOf(services, run), { engine: "tracemalloc" }),
  );
  registerCommand(services, COMMANDS.chooseStep, (script: ScriptArgument) => chooseStep(services, script));
  registerCommand(services, "leakline.chooseInterpreter", (run: RunArgument) => changeInterpreter(services, run));
}

export function requestForScript(argument: ScriptArgument): LaunchRequest & { script: string } {
  requireTrust();
  const uri = uriOf(argument);
  if (uri.scheme === "untitled") throw new UserError("This script has no file yet. Save it, then profile it.");
  return { script: uri.fsPath, args: [], cwd: folderOf(uri) };
}

/** How a run was started. For a run file from elsewhere, the user is shown the command and asked. */
export async function requestOfRun({ stored, runs, panels }: Services, runFile: string): Promise<LaunchRequest> {
  requireTrust();
  const own = stored.requestOf(runFile);
  if (own) return withPresentConfiguration(own);
  const { command } = (await runs.analysisOf(await panels.describe(runFile))).analysis.report.run;
  if (!command) throw new UserError("An import has no command to repeat. Open the script and profile it instead.");
  const request = requestToRepeat(command, activeFolder());
  request.python ??= await pythonFor(request.cwd);
  const detail = `${describeRequest(request)}\n\nRun it only if you trust where the file came from.`;
  await answerTo(vscode.window.showWarningMessage("Run the command in this run file?", { modal: true, detail }, "Run"));
  return request;
}

async function rerun(services: Services, runFile: string, changes: Pick<LaunchRequest, "engine">): Promise<string> {
  const program = await programOfRun(services, runFile);
  await services.runs.find(runFile)?.live?.cancel();
  // After a slip such as a syntax error, the run to beat is still the one before it.
  const { headline, baseline } = services.stored.notesOn(runFile);
  const step = program.step && {
    ...program.step,
    line: await services.server.ask(LOCATE, { runFile, ...program.step }),
  };
  return program.record({ step, ...changes }, (headline && !isFitBaseline(headline) && baseline) || runFile);
}

/** One that can be recorded, by starting it or by attaching to it. */
interface Recordable {
  name: string;
  step: LaunchRequest["step"];
  record(changes: Pick<LaunchRequest, "engine" | "step">, baseline: string | null): Promise<string>;
}

async function programOfRun(services: Services, runFile: string): Promise<Recordable> {
  const { attachedTo, title = "" } = services.stored.notesOn(runFile);
  if (!attachedTo) return programOf(services, await requestOfRun(services, runFile));
  const { step } = attachedTo.request;
  return { name: title, step, record: (changes, baseline) => attachAgain(services, attachedTo, changes, baseline) };
}

function programOf(services: Services, request: LaunchRequest): Recordable {
  const record: Recordable["record"] = async (changes, baseline) =>
    request.inKernel
      ? profileNotebook(request.inKernel, true)
      : profile(services, { ...request, ...changes }, baseline);
  return { name: programName(request), step: request.step, record };
}

/** With a run, that run is then repeated. */
async function changeInterpreter(services: Services, argument: RunArgument): Promise<string | undefined> {
  requireTrust();
  const runFile = argument && runFileOf(services, argument);
  const request = runFile ? await requestOfRun(services, runFile) : null;
  if (request?.python && request.configuration) {
    throw new UserError(
      `The configuration "${request.configuration.name}" names its own interpreter. Change its "python" in launch.json, then rerun.`,
    );
  }
  const python = await chooseInterpreter(request?.cwd ?? activeFolder() ?? homedir());
  if (python && request) return profile(services, { ...request, python: undefined });
  if (python) void vscode.window.showInformationMessage(noticeText(`Programs now run on ${python}.`));
  return undefined;
}

async function chooseStep(services: Services, argument: ScriptArgument): Promise<string> {
  requireTrust();
  const document = await vscode.workspace.openTextDocument(uriOf(argument));
  const editor = vscode.window.visibleTextEditors.find((each) => each.document === document);
  const cursor = (editor?.selection.active.line ?? -1) + 1;
  const choices = await services.server.stepChoices(document);
  const around = choices.filter(({ line, endLine }) => line <= cursor && cursor <= endLine).reverse();
  const items = [...new Set([...around, ...choices])].map(({ kind, line, text }) => ({
    label: `$(${kind === "loop" ? "sync" : "symbol-function"}) ${noticeText(text)}`,
    description: `each ${kind === "loop" ? "turn" : "call"}, line ${line}`,
    step: { file: document.uri.fsPath, line } as LaunchRequest["step"],
  }));
  items.push({ label: "$(wand) Automatic", description: "the loop that drives the growth", step: undefined });

  // The step may lie in a module that the run's script imports.
  const current = services.runs.current;
  const files = current?.result?.analysis?.report.run.userFiles ?? [];
  const inCurrent = current && files.some(({ path }) => vscode.Uri.file(path).fsPath === document.uri.fsPath);
  const program = inCurrent
    ? await programOfRun(services, current.runFile)
    : programOf(services, requestForScript(document.uri));
  const title = `Profile ${program.name}, counting as one iteration`;
  const { step } = await answerTo(vscode.window.showQuickPick(items, { title, matchOnDescription: true }));
  // Rates for another kind of iteration cannot be compared with these.
  return program.record({ step }, null);
}

async function askForArguments(script: string, last: string[]): Promise<string[]> {
  const quote = (word: string) => (/^[^\s"']+$/.test(word) ? word : word.includes('"') ? `'${word}'` : `"${word}"`);
  const options = {
    title: `Profile the memory growth of ${baseName(script)}`,
    prompt: "The program's arguments. Put quotes around one that has spaces.",
    value: last.map(quote).join(" "),
    ignoreFocusOut: true,
  };
  return splitArguments(await answerTo(vscode.window.showInputBox(options)));
}

function uriOf(argument: ScriptArgument): vscode.Uri {
  if (typeof argument === "string") return vscode.Uri.parse(argument);
  if (argument instanceof vscode.Uri) return argument;
  // The panel may have the focus, with the script beside it.
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const uri = editors.find((editor) => editor?.document.languageId === "python")?.document.uri;
  if (!uri) throw new UserError("No Python script is open. Open the one to profile, then run this command again.");
  return uri;
}
