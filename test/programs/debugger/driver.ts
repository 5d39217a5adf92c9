// Drives the built debug adapter as an editor does, and reads its answers back as text.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { basename, join } from "node:path";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { onTestFinished, vi } from "vitest";
import { reportOn } from "../../../src/core/analyse";
import { readRunFile } from "../../../src/runner/store/run-file";
import { ROOT, scratch } from "../../support/cli";
import { defaultPython } from "../../support/environments";

const ADAPTER = join(ROOT, "dist/debug-adapter.js");

export interface Setup {
  /** The program is `main.py`. A line that ends in `# NAME` can be named in `breakpoints`. */
  files: Record<string, string>;
  launch?: Record<string, unknown>;
  breakpoints?: Breakpoint[];
  filters?: DebugProtocol.ExceptionFilterOptions[];
  hasTerminal?: boolean;
}

type Breakpoint = string | { at: string; hitCondition?: string; condition?: string };

const PATIENCE_MS = 60_000;

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: PATIENCE_MS, interval: 20 });
}

export class Editor extends DebugClient {
  readonly folder: string;
  readonly adapter: ChildProcessWithoutNullStreams;
  readonly runFiles: string[] = [];
  readonly terminals: { request: DebugProtocol.RunInTerminalRequestArguments; process: typeof this.adapter }[] = [];
  capabilities: DebugProtocol.Capabilities = {};
  /** All of the Debug Console and the terminals. */
  output = "";
  threadId = 1;
  frameId = 0;
  private readonly unread: DebugProtocol.Event[] = [];

  constructor(private readonly setup: Setup) {
    super(process.execPath, ADAPTER, "leakline");
    this.folder = scratch(setup.files);
    this.adapter = spawn(process.execPath, [ADAPTER], { env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1" } });
    this.adapter.stderr.pipe(process.stderr);
    this.adapter.stdin.on("error", () => {});
    this.connect(this.adapter.stdout, this.adapter.stdin);
    const exited = once(this.adapter, "exit");
    onTestFinished(async () => {
      this.adapter.stdin.end();
      await exited;
    }, 60_000);
    this.on("output", ({ body }) => {
      this.output += body.output;
    });
    this.on("leakline.recording", ({ body }) => body.running && this.runFiles.push(body.runFile));
    for (const name of ["stopped", "continued", "exited", "terminated"]) {
      this.on(name, (event) => this.unread.push(event));
    }
    this.answerTerminalRequests();
  }

  static async start(setup: Setup): Promise<Editor> {
    const editor = new Editor(setup);
    const initialized = editor.waitForEvent("initialized", 60_000);
    const { body } = await editor.initializeRequest({
      adapterID: "leakline",
      pathFormat: "path",
      supportsRunInTerminalRequest: setup.hasTerminal,
    });
    editor.capabilities = body ?? {};
    const usual = { program: "main.py", python: defaultPython, ...setup.launch };
    const cwd = join(editor.folder, String(setup.launch?.cwd ?? "."));
    const configured = initialized.then(async () => {
      await editor.breakAt(...(setup.breakpoints ?? []));
      await editor.setExceptionBreakpointsRequest({ filters: [], filterOptions: setup.filters ?? [] });
      await editor.configurationDoneRequest();
    });
    await Promise.all([editor.launchRequest({ ...usual, cwd } as object), configured]);
    return editor;
  }

  /** A deadlock then fails with the request that met it. */
  override send<Response extends DebugProtocol.Response>(command: string, args?: unknown): Promise<Response> {
    return new Promise((resolve, reject) => {
      const late = () => reject(new Error(`No answer to ${command} ${JSON.stringify(args)}:\n${this.output}`));
      setTimeout(late, PATIENCE_MS).unref();
      super.send(command, args).then((response) => resolve(response as Response), reject);
    });
  }

  /** Replaces the breakpoints of `main.py`. */
  async breakAt(...wanted: Breakpoint[]): Promise<DebugProtocol.Breakpoint[]> {
    const lines = (this.setup.files["main.py"] ?? "").split("\n");
    const breakpoints = wanted
      .map((breakpoint) => (typeof breakpoint === "string" ? { at: breakpoint } : breakpoint))
      .map(({ at, ...rules }) => ({ line: lines.findIndex((line) => line.endsWith(`# ${at}`)) + 1, ...rules }));
    const { body } = await this.setBreakpointsRequest({ source: { path: join(this.folder, "main.py") }, breakpoints });
    return body.breakpoints;
  }

  /** The next event of this kind that the test has not yet seen. */
  event(name: string): Promise<DebugProtocol.Event> {
    return eventually(() => {
      const index = this.unread.findIndex(({ event }) => event === name);
      if (index < 0) throw new Error(`No "${name}" event. The output:\n${this.output}`);
      return this.unread.splice(index, 1)[0] as DebugProtocol.Event;
    });
  }

  printed(pattern: RegExp): Promise<RegExpExecArray> {
    return eventually(() => {
      const match = pattern.exec(this.output);
      if (!match) throw new Error(`No ${pattern} in the output:\n${this.output}`);
      return match;
    });
  }

  /** Waits for a stop and selects its top frame: `Paused on breakpoint: handle main.py:5`. */
  async stopped(): Promise<string> {
    const { body } = await this.event("stopped");
    const [top] = await this.stack(body.threadId);
    return `${body.description}: ${top}`;
  }

  async pause(): Promise<string> {
    await this.pauseRequest({ threadId: 1 });
    return this.stopped();
  }

  resume(): Promise<unknown> {
    return this.continueRequest({ threadId: this.threadId });
  }

  async resumeToStop(): Promise<string> {
    await this.resume();
    return this.stopped();
  }

  async stepOver(): Promise<string> {
    await this.nextRequest({ threadId: this.threadId });
    return this.stopped();
  }

  /** Also selects the thread's top frame. */
  async stack(threadId: number): Promise<string[]> {
    const { stackFrames } = (await this.stackTraceRequest({ threadId })).body;
    this.threadId = threadId;
    this.frameId = stackFrames[0]?.id ?? 0;
    return stackFrames.map(({ name, source, line }) => `${name} ${basename(source?.path ?? "?")}:${line}`);
  }

  async scopes(): Promise<DebugProtocol.Scope[]> {
    return (await this.scopesRequest({ frameId: this.frameId })).body.scopes;
  }

  /** A row of the Variables view, by the starts of the names that lead to it. */
  async row(...path: string[]): Promise<DebugProtocol.Scope | DebugProtocol.Variable> {
    const name = path.at(-1) ?? "";
    const rows = path.length > 1 ? await this.children(...path.slice(0, -1)) : await this.scopes();
    const found = rows.find((row) => row.name.startsWith(name));
    if (!found) throw new Error(`No "${name}" among: ${rows.map((row) => row.name).join(", ")}`);
    return found;
  }

  /** The rows beneath one, as `name = value`. */
  async open(...path: string[]): Promise<string[]> {
    return (await this.children(...path)).map(({ name, value }) => `${name} = ${value}`);
  }

  /** Types into the Debug Console. An error reads `! message`. */
  type(expression: string, context = "repl"): Promise<string> {
    return this.evaluateRequest({ expression, frameId: this.frameId, context }).then(
      ({ body }) => body.result,
      (error) => `! ${error.message}`,
    );
  }

  async recording(index = 0) {
    const run = await readRunFile(this.runFiles[index] as string);
    return { run, report: reportOn(run) };
  }

  private async children(...path: string[]): Promise<DebugProtocol.Variable[]> {
    const { variablesReference } = await this.row(...path);
    return (await this.variablesRequest({ variablesReference })).body.variables;
  }

  /** DebugClient takes no requests from the adapter, so they are picked out of its output here. */
  private answerTerminalRequests(): void {
    this.adapter.stdout.on("data", (data) => {
      const text = /\{"command":"runInTerminal".*"seq":\d+\}/.exec(String(data).replaceAll("Content-Length", "\n"));
      if (!text) return;
      const { seq, arguments: request } = JSON.parse(text[0]);
      const terminal = spawn(request.args[0], request.args.slice(1), { env: { ...process.env, TERM: "test" } });
      this.terminals.push({ request, process: terminal });
      for (const stream of [terminal.stdout, terminal.stderr]) {
        stream.on("data", (output) => {
          this.output += output;
        });
      }
      const reply = JSON.stringify({ type: "response", request_seq: seq, success: true, command: "runInTerminal" });
      this.adapter.stdin.write(`Content-Length: ${reply.length}\r\n\r\n${reply}`);
    });
  }
}
