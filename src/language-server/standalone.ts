// What the server does for itself in an editor without the extension: it picks the run, and reruns it.
import { readdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type Connection, MessageType } from "vscode-languageserver";
import { URI } from "vscode-uri";
import { UserError } from "../core/user-error";
import { headlineOf } from "../core/wording/run-headline";
import { type AnalysedRun, COMMANDS } from "../protocol/language-server";
import type { LaunchRequest } from "../protocol/launch";
import { describeRequest, requestToRepeat } from "../runner/recorded-command";
import { record } from "../runner/service/record";
import type { RunSet } from "./runs/run-set";

export const STANDALONE_COMMANDS = [COMMANDS.profile, COMMANDS.rerun, COMMANDS.openRun];

const SEARCH_INTERVAL_MS = 2000;
const OUTPUT_TAIL_LENGTH = 4000;

export class Standalone {
  private shown: string | null = null;
  private newestSeen: string | null = null;
  private announced = "";
  /** The runs that this server started, and so may repeat without asking. */
  private readonly requests = new Map<string, LaunchRequest>();

  constructor(
    private readonly connection: Connection,
    private readonly runs: RunSet,
    private readonly options: { runFile?: string; python?: string },
  ) {
    connection.onExecuteCommand(({ command, arguments: [target] = [] }) =>
      this.execute(command, String(target)).catch((error) => connection.window.showErrorMessage(error.message)),
    );
  }

  start(): void {
    if (this.options.runFile) this.show(this.pathOf(this.options.runFile));
    else void this.followNewest();
  }

  analysed({ runFile, live, error, analysis, baseline }: AnalysedRun): void {
    const report = analysis?.report;
    const message = error ?? ((report?.complete || report?.death) && headlineOf(report, baseline?.comparison).summary);
    if (live || !message || this.announced === runFile + message) return;
    this.announced = runFile + message;
    this.announce(message, error ? MessageType.Error : MessageType.Info);
  }

  private announce(message: string, type: MessageType): void {
    void this.connection.sendNotification("window/showMessage", { type, message: `Leakline: ${message}` });
  }

  private async execute(command: string, target: string): Promise<void> {
    if (command === COMMANDS.openRun) return this.show(this.pathOf(target));
    if (command === COMMANDS.rerun) return this.rerun(target);
    const script = this.pathOf(target);
    const cwd = this.runs.workspaceFolders.find((folder) => script.startsWith(join(folder, "/"))) ?? dirname(script);
    return this.record({ script, args: [], cwd, python: this.options.python }, null);
  }

  private async rerun(runFile: string): Promise<void> {
    const known = this.requests.get(runFile);
    if (known) return this.record(known, runFile);
    const command = this.runs.find(runFile)?.analysis?.report.run.command;
    if (!command) throw new UserError("This run has no command to repeat. Profile the program instead.");
    const request = requestToRepeat(command, this.runs.workspaceFolders[0]);
    const question = `Run the command that this run file names? ${describeRequest(request)}`;
    if (await this.connection.window.showWarningMessage(question, { title: "Run" }))
      await this.record(request, runFile);
  }

  private async record(request: LaunchRequest, baseline: string | null): Promise<void> {
    let output = "";
    const { runFile, ended } = await record(request, {
      distFolder: __dirname,
      out: { folder: this.runs.workspaceFolders[0] ?? request.cwd },
      console: {
        kind: "pipe",
        onOutput(text) {
          output = (output + text).slice(-OUTPUT_TAIL_LENGTH);
        },
      },
      endsWithLauncher: true,
      onNotice: (sentence) => this.announce(sentence, MessageType.Warning),
    });
    this.requests.set(runFile, request);
    this.show(runFile, { live: true, baseline });
    const { startFailure, recordingFailure } = await ended;
    const failure = startFailure ?? recordingFailure;
    if (failure) this.announce(failure, MessageType.Error);
    this.connection.console.info(output);
    if (this.shown === runFile) this.show(runFile, { live: false, baseline });
  }

  private show(runFile: string, { live = false, baseline = null as string | null } = {}): void {
    this.shown = runFile;
    this.runs.choose([{ runFile, live, marked: true, baseline, libraryRoots: [] }]);
  }

  /** Polled, since few clients watch files for a server. */
  private async followNewest(): Promise<void> {
    const newest = await newestRunFile(this.runs.workspaceFolders);
    if (newest && newest !== this.newestSeen && !this.requests.has(newest)) this.show(newest);
    this.newestSeen = newest;
    setTimeout(() => this.followNewest(), SEARCH_INTERVAL_MS).unref();
  }

  private pathOf(pathOrUri: string): string {
    if (pathOrUri.startsWith("file:")) return URI.parse(pathOrUri).fsPath;
    return resolve(this.runs.workspaceFolders[0] ?? ".", pathOrUri);
  }
}

async function newestRunFile(folders: string[]): Promise<string | null> {
  let newest: { path: string; time: number } | null = null;
  for (const folder of folders) {
    for (const name of await readdir(folder).catch(() => [])) {
      const path = join(folder, name);
      const facts = name.endsWith(".leakline") ? await stat(path).catch(() => null) : null;
      if (facts?.size && facts.mtimeMs > (newest?.time ?? 0)) newest = { path, time: facts.mtimeMs };
    }
  }
  return newest?.path ?? null;
}
