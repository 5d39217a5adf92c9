import {
  DebugSession,
  Event,
  InitializedEvent,
  InvalidatedEvent,
  OutputEvent,
  Response,
  TerminatedEvent,
} from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { UserError } from "../core/user-error";
import { INSPECT_REQUEST } from "../protocol/debug-adapter";
import { parseAttachment } from "./attached-program";
import { Breakpoints } from "./breakpoints";
import type { Client } from "./client";
import { evaluate, runInConsole } from "./console";
import { DebugRun } from "./debug-run";
import { MEMORY_FILTERS, MemoryFilters } from "./memory-stops";
import { type Program, parseProgram } from "./program";

const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsHitConditionalBreakpoints: true,
  supportsConditionalBreakpoints: true,
  supportsEvaluateForHovers: true,
  supportsDelayedStackTraceLoading: true,
  supportsRestartRequest: true,
  supportsTerminateRequest: true,
  supportsExceptionFilterOptions: true,
  exceptionBreakpointFilters: MEMORY_FILTERS,
};

/** The protocol has no way to hide these controls. */
const BY_ITERATION = "Leakline steps by iteration, not by line. Use Step Over (F10), or set a breakpoint.";
const REFUSALS: Record<string, string> = {
  stepIn: BY_ITERATION,
  stepOut: BY_ITERATION,
  source: "This code has no source file.",
};

const TERMINAL_TIMEOUT_MS = 60_000;

/** Routes the protocol's requests. What lasts only as long as one program is in DebugRun. */
export class MemoryDebugSession extends DebugSession {
  private readonly breakpoints = new Breakpoints();
  private readonly filters = new MemoryFilters();
  private hasTerminal = false;
  /** How the session began, for a restart. */
  private beginning = { parse: parseProgram, args: undefined as unknown };
  private current: DebugRun | null = null;
  private finishConfiguration = () => {};
  private readonly configured = new Promise<void>((resolve) => {
    this.finishConfiguration = resolve;
  });

  /** Each returns the body of its response, or throws. */
  private readonly handlers: Record<string, (args: never) => unknown> = {
    initialize: (args: DebugProtocol.InitializeRequestArguments) => {
      this.hasTerminal = args.supportsRunInTerminalRequest ?? false;
      setImmediate(() => this.sendEvent(new InitializedEvent()));
      return CAPABILITIES;
    },
    configurationDone: () => this.finishConfiguration(),
    launch: (args: unknown) => this.begin(parseProgram, args),
    attach: (args: unknown) => this.begin(parseAttachment, args),
    restart: (args: DebugProtocol.RestartArguments | undefined) =>
      this.begin(this.beginning.parse, args?.arguments ?? this.beginning.args),
    terminate: () => this.current?.cancel(),
    disconnect: async () => {
      await this.current?.cancel();
      this.shutdown();
    },
    setBreakpoints: async ({ source, breakpoints = [] }: DebugProtocol.SetBreakpointsArguments) => {
      const placed = this.breakpoints.replace(source.path ?? "", breakpoints);
      await this.current?.configure();
      return { breakpoints: placed };
    },
    setExceptionBreakpoints: async (args: DebugProtocol.SetExceptionBreakpointsArguments) => {
      const breakpoints = this.filters.replace(args);
      // An editor shows the refusal only to one who hovers over the box.
      for (const { message } of breakpoints) if (message) this.client().print(`${message}\n`, "important");
      await this.current?.configure();
      return { breakpoints };
    },
    pause: () => this.run.pause(),
    continue: async () => {
      await this.run.resume();
      return { allThreadsContinued: true };
    },
    next: () => this.run.step(),
    threads: async () => ({ threads: (await this.current?.threads()) ?? [] }),
    stackTrace: (args: DebugProtocol.StackTraceArguments) => this.run.view.stackTrace(args),
    scopes: (args: DebugProtocol.ScopesArguments) => this.run.view.scopes(args),
    variables: (args: DebugProtocol.VariablesArguments) => this.run.view.variables(args),
    locations: (args: DebugProtocol.LocationsArguments) => this.run.view.location(args),
    evaluate: (args: DebugProtocol.EvaluateArguments) => this.evaluate(args),
    [INSPECT_REQUEST]: () => this.run.inspect().finally(() => this.invalidateVariables()),
  };

  constructor(private readonly distFolder: string) {
    super();
  }

  /** Also when the editor has gone without a word. The recording is completed first. */
  override shutdown(): void {
    void Promise.allSettled([this.current?.cancel()]).then(() => super.shutdown());
  }

  protected override async dispatchRequest(request: DebugProtocol.Request): Promise<void> {
    const { command } = request;
    const response: DebugProtocol.Response = new Response(request);
    try {
      const handler = Object.hasOwn(this.handlers, command) ? this.handlers[command] : undefined;
      if (!handler) throw new UserError(REFUSALS[command] ?? `Leakline's debugger does not support ${command}.`);
      response.body = await handler(request.arguments as never);
    } catch (error) {
      response.success = false;
      response.message = error instanceof Error ? error.message : String(error);
      const showUser = ["launch", "restart", "attach", "pause", "next", "stepIn", "stepOut"].includes(command);
      // The text goes in as a variable, because braces in a format are placeholders.
      response.body = { error: { id: 1, format: "{_text}", variables: { _text: response.message }, showUser } };
    }
    this.sendResponse(response);
    if (!response.success && command === "restart" && !this.current) this.sendEvent(new TerminatedEvent());
    if (!response.success && (command === "stepIn" || command === "stepOut")) this.current?.repeatStop();
  }

  private get run(): DebugRun {
    if (!this.current) throw new UserError("The program is not running.");
    return this.current;
  }

  private async begin(parse: (json: unknown) => Program, args: unknown): Promise<void> {
    const { breakpoints, filters, configured } = this;
    const run = new DebugRun(parse(args), this.client(), { breakpoints, filters, configured });
    const previous = this.current;
    this.current = run;
    this.beginning = { parse, args };
    await previous?.cancel();
    try {
      await run.start(this.distFolder);
    } catch (error) {
      this.current = null;
      throw error;
    }
    void run.ended.then(() => {
      if (this.current === run) this.sendEvent(new TerminatedEvent());
    });
  }

  private async evaluate({ expression, frameId, context }: DebugProtocol.EvaluateArguments) {
    const { debuggee } = this.run;
    const frame = frameId ?? null;
    const { text, row } =
      context === "repl"
        ? await runInConsole(debuggee, expression, frame)
        : await evaluate(debuggee, expression, frame, context === "hover" ? "hover" : "watch");
    if (context === "repl") this.invalidateVariables();
    return { result: text, ...(row ? this.run.view.expansionOf(row) : { variablesReference: 0 }) };
  }

  private invalidateVariables(): void {
    this.sendEvent(new InvalidatedEvent(["variables"]));
  }

  private client(): Client {
    const runInTerminal = (args: DebugProtocol.RunInTerminalRequestArguments) =>
      new Promise<void>((resolve, reject) =>
        this.runInTerminalRequest(args, TERMINAL_TIMEOUT_MS, ({ success, message }) => {
          if (success) resolve();
          else reject(new UserError(`No terminal could be opened (${message}). Set "console" to "internalConsole".`));
        }),
      );
    return {
      send: (event, body) => this.sendEvent(new Event(event, body)),
      print: (text, category) => this.sendEvent(new OutputEvent(text, category)),
      runInTerminal: this.hasTerminal ? runInTerminal : null,
    };
  }
}
