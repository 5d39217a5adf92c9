// The extension's side of the language server, which starts when there is first something for it to do.
import { join } from "node:path";
import * as vscode from "vscode";
import { LanguageClient, State, TransportKind } from "vscode-languageclient/node";
import { UserError } from "../core/user-error";
import {
  ANNOTATIONS,
  type AnalysedRun,
  type AnnotationsParams,
  COMMANDS,
  type InitializationOptions,
  PROGRAM_OUTPUT,
  type Requests,
  RUN_ANALYSED,
  type RunChoice,
  SET_RUNS,
  STEPS,
  type StepChoice,
  USER_ERROR_CODE,
} from "../protocol/language-server";
import { log, showError } from "./log";
import { onSettingsChange, setting } from "./settings";

const SOURCE_FILES = ["python", "c", "cpp", "cuda-cpp", "rust"].map((language) => ({ scheme: "file", language }));
/** The only commands that a hover's links may run. */
const HOVER_COMMANDS = [
  COMMANDS.openSource,
  COMMANDS.showPanel,
  COMMANDS.rerun,
  COMMANDS.rerunWithTracemalloc,
  COMMANDS.rerunWithNativeStacks,
];
const RESTART_MS = 5000;
const PROFILE_LENSES: string[] = [COMMANDS.profile, COMMANDS.profileTest];
const RUNS_A_PROGRAM = [...PROFILE_LENSES, COMMANDS.rerun, COMMANDS.chooseStep, COMMANDS.judgeCell];

export class LanguageServer {
  private readonly analysed = new vscode.EventEmitter<AnalysedRun>();
  private readonly annotated = new vscode.EventEmitter<{ uri: vscode.Uri } & Omit<AnnotationsParams, "uri">>();
  private readonly printed = new vscode.EventEmitter<string>();
  /** From a program that the server runs under memray. */
  readonly onProgramOutput = this.printed.event;
  readonly onAnalysed = this.analysed.event;
  readonly onAnnotations = this.annotated.event;

  private readonly client: LanguageClient;
  private starting: Promise<void> | undefined;
  private runs: RunChoice[] = [];

  constructor(context: vscode.ExtensionContext, distFolder: string, sourcesFolder: string) {
    const client = new LanguageClient(
      "leakline",
      "Leakline",
      { module: join(distFolder, "language-server.js"), transport: TransportKind.stdio },
      {
        documentSelector: [...SOURCE_FILES, { notebook: "jupyter-notebook", language: "python" }],
        outputChannel: log,
        initializationOptions: { hosted: true, sourcesFolder } satisfies InitializationOptions,
        markdown: { isTrusted: { enabledCommands: HOVER_COMMANDS } },
        middleware: {
          provideCodeLenses: async (document, token, next) => (await next(document, token))?.filter(isWanted),
        },
      },
    );
    this.client = client;
    client.onNotification(RUN_ANALYSED, (run: AnalysedRun) => this.analysed.fire(run));
    client.onNotification(ANNOTATIONS, (params: AnnotationsParams) =>
      this.annotated.fire({ ...params, uri: client.protocol2CodeConverter.asUri(params.uri) }),
    );
    client.onNotification(PROGRAM_OUTPUT, ({ text }: { text: string }) => this.printed.fire(text));
    const startForLenses = () => {
      const hasPython = vscode.workspace.textDocuments.some(({ languageId }) => languageId === "python");
      if (hasPython && setting("profileLens") && vscode.workspace.isTrusted) void this.start();
    };
    context.subscriptions.push(
      // A server that crashed comes back knowing nothing.
      client.onDidChangeState(({ newState }) => newState === State.Running && this.resend()),
      client.onDidChangeState(({ newState }) => newState === State.Stopped && this.giveUpIfStillStopped()),
      vscode.workspace.onDidOpenTextDocument(startForLenses),
      vscode.workspace.onDidGrantWorkspaceTrust(startForLenses),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.resend()),
      vscode.workspace.onDidDeleteFiles(() => this.resend()),
      onSettingsChange(startForLenses),
      onSettingsChange(() => this.resend()),
    );
    startForLenses();
  }

  setRuns(runs: RunChoice[]): void {
    this.runs = runs;
    if (runs.length > 0) void this.start();
    if (this.client.state === State.Stopped) this.giveUpIfStillStopped();
    this.resend();
  }

  /** Throws UserError where the server did. */
  async ask<Name extends keyof Requests>(
    name: Name,
    params: Parameters<Requests[Name]>[0],
    token: vscode.CancellationToken = new vscode.CancellationTokenSource().token,
  ): Promise<ReturnType<Requests[Name]>> {
    await this.start();
    return this.client.sendRequest<ReturnType<Requests[Name]>>(name, params, token).catch((error) => {
      throw error.code === USER_ERROR_CODE ? new UserError(error.message) : error;
    });
  }

  stepChoices(document: vscode.TextDocument): Promise<StepChoice[]> {
    return this.ask(STEPS, { uri: this.client.code2ProtocolConverter.asUri(document.uri) });
  }

  async stop(): Promise<void> {
    if (this.client.isRunning()) await this.client.stop();
  }

  private start(): Promise<void> {
    this.starting ??= this.client.start().catch(showError);
    return this.starting;
  }

  /** After several crashes the client stops restarting the server, and nothing must wait for it then. */
  private giveUpIfStillStopped(): void {
    setTimeout(() => {
      if (this.client.state !== State.Stopped) return;
      const error = "Leakline's language server keeps stopping. See the log, then reload the window.";
      for (const { runFile } of this.runs) {
        this.analysed.fire({
          runFile,
          live: false,
          analysis: null,
          error,
          baseline: null,
          changedFiles: [],
          isIdle: false,
        });
      }
    }, RESTART_MS).unref();
  }

  /** It also makes the server look at the disk again, and the editor ask for new lenses. */
  private resend(): void {
    if (!this.client.isRunning()) return;
    this.client.sendNotification(SET_RUNS, { runs: this.runs }).catch((error) => log.error(error));
  }
}

function isWanted({ command }: vscode.CodeLens): boolean {
  if (PROFILE_LENSES.includes(command?.command ?? "") && !setting("profileLens")) return false;
  return vscode.workspace.isTrusted || !RUNS_A_PROGRAM.includes(command?.command ?? "");
}
