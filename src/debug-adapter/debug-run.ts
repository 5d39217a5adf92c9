import * as v from "valibot";
import { reportOn } from "../core/analyse";
import type { Run } from "../core/model/run";
import { UserError } from "../core/user-error";
import { RECORDING_EVENT, type RecordingEvent } from "../protocol/debug-adapter";
import type { LaunchConfiguration } from "../runner/launch-configuration";
import type { Recording } from "../runner/service/record";
import { followRunFile } from "../runner/store/run-file";
import type { Breakpoints } from "./breakpoints";
import type { Client } from "./client";
import { Debuggee } from "./debuggee";
import { type Stopped, Threads } from "./helper-messages";
import { type MemoryFilters, type MemoryStops, parseShare, parseSize } from "./memory-stops";
import type { Program } from "./program";
import { StopView } from "./stop-view";
import { describeStop, HOW_TO_STOP } from "./wording";

/** What the user has set in the editor, which outlives a restart. */
export interface StopSettings {
  breakpoints: Breakpoints;
  filters: MemoryFilters;
  /** Settles when the editor has sent its first breakpoints. */
  configured: Promise<void>;
}

/** How long to wait for a helper that a C call may be keeping from the interpreter's lock. */
const PATIENCE_MS = 3000;
const THREAD_STATES = { waiting: "", native: " (in a C call)", running: " (cannot be stopped)" };
const MAIN_THREAD = { id: 1, name: "MainThread" };

/** One program, from its start to its end. */
export class DebugRun {
  ended: Promise<void> = Promise.resolve();
  private readonly configuration: LaunchConfiguration;
  private readonly memoryStops: MemoryStops;
  private readonly memoryLimit: number | null;
  private readonly cancellation = new AbortController();
  private started: Promise<unknown> = Promise.resolve();
  private cancelled: Promise<void> | null = null;
  private program: { recording: Recording; debuggee: Debuggee } | null = null;
  private stopView: StopView | null = null;
  private recorded: Run | null = null;
  private isConfigured = false;
  private pausesOnEntry: boolean;

  constructor(
    private readonly launch: Program,
    private readonly client: Client,
    private readonly settings: StopSettings,
  ) {
    this.configuration = this.launch.configuration;
    const { stopOnGrowth, stopNearLimit, memoryLimit, stopOnEntry } = this.configuration;
    this.memoryStops = {
      growthBytes: stopOnGrowth === undefined ? null : parseSize(stopOnGrowth),
      limitShare: stopNearLimit === undefined ? null : parseShare(stopNearLimit),
    };
    this.memoryLimit = memoryLimit === undefined ? null : parseSize(memoryLimit);
    this.pausesOnEntry = stopOnEntry;
  }

  get debuggee(): Debuggee {
    if (this.configuration.noDebug) throw new UserError("This run only records. Start it with F5 to stop it and look.");
    if (!this.program) throw new UserError("The program is not running.");
    return this.program.debuggee;
  }

  get view(): StopView {
    if (!this.stopView || !this.debuggee.stop) throw new UserError("The program is running. Pause it first (F6).");
    return this.stopView;
  }

  async start(distFolder: string): Promise<void> {
    const { signal } = this.cancellation;
    if (signal.aborted) return;
    const started = this.launch.start(this.client, { distFolder, signal }).then((recording) => {
      const debuggee = new Debuggee(recording.control);
      this.program = { recording, debuggee };
      this.listenTo(debuggee);
      this.ended = this.follow(recording, debuggee);
    });
    this.started = started.catch(() => {});
    await started;
  }

  /** Sends the breakpoints and memory stops. The first time, that lets the program begin. */
  async configure(): Promise<void> {
    const debuggee = this.program?.debuggee;
    if (!this.isConfigured || !debuggee) return;
    const { breakpoints, filters } = this.settings;
    const stops = { ...filters.over(this.memoryStops), memoryLimit: this.memoryLimit };
    await briefly(
      debuggee.ask("configure", { breakpoints: breakpoints.all, ...stops, stopOnEntry: this.pausesOnEntry }),
    );
  }

  pause(): void {
    if (!this.isConfigured && !this.configuration.noDebug) {
      this.pausesOnEntry = true;
      return;
    }
    void briefly(this.debuggee.ask("pause")).then((answered) => {
      if (answered) return;
      this.say("The program does not answer. In native code that holds Python's lock, it stops when that returns.");
    });
  }

  resume(): Promise<void> {
    return this.debuggee.resume("continue");
  }

  /** An iteration is one of the loop that the report speaks of, so the two agree. */
  step(): Promise<void> {
    const { debuggee } = this;
    if (!debuggee.stop) throw new UserError("The program is running. Pause it first (F6).");
    return debuggee.resume("step", { loop: this.recorded && reportOn(this.recorded).loop });
  }

  /** An editor takes a step for granted, and shows the program as running even though the step was refused. */
  repeatStop(): void {
    const stop = this.program?.debuggee.stop;
    if (stop) this.sendStop(stop);
  }

  async threads(): Promise<{ id: number; name: string }[]> {
    const debuggee = this.program?.debuggee;
    // A running program may be unable to answer, and an editor needs a thread to offer Pause on.
    if (!debuggee?.stop) return [MAIN_THREAD];
    const { threads } = v.parse(Threads, await debuggee.ask("threads"));
    return threads.map(({ id, name, state }) => ({ id, name: name + THREAD_STATES[state] }));
  }

  async inspect(): Promise<void> {
    await this.program?.recording.inspect();
  }

  cancel(): Promise<void> {
    this.cancellation.abort();
    this.cancelled ??= this.started.then(async () => {
      const { program } = this;
      if (program?.debuggee.stop)
        this.client.send("continued", { threadId: MAIN_THREAD.id, allThreadsContinued: true });
      await program?.recording.cancel();
      await this.ended;
    });
    return this.cancelled;
  }

  private listenTo(debuggee: Debuggee): void {
    debuggee.on("ready", async () => {
      await this.settings.configured;
      if (!this.isConfigured && !this.hasStops()) this.client.print(`${HOW_TO_STOP}\n`, "important");
      this.isConfigured = true;
      if (!this.cancelled) await this.configure();
    });
    debuggee.on("stopped", (stop) => {
      if (this.cancelled) return;
      this.pausesOnEntry = false;
      this.stopView = new StopView(debuggee, this.configuration.justMyCode);
      const { sentence } = describeStop(stop);
      if (sentence) this.say(sentence);
      this.sendStop(stop);
    });
    debuggee.on("continued", () => {
      this.client.send("continued", { threadId: MAIN_THREAD.id, allThreadsContinued: true });
    });
  }

  /** The stop near the limit is on by default, and seldom comes. */
  private hasStops(): boolean {
    const { breakpoints, filters } = this.settings;
    return this.pausesOnEntry || breakpoints.all.length > 0 || filters.over(this.memoryStops).growthBytes !== null;
  }

  private sendStop(stop: Stopped): void {
    this.client.send("stopped", {
      reason: stop.reason,
      description: describeStop(stop).title,
      threadId: stop.thread,
      allThreadsStopped: true,
      hitBreakpointIds: stop.breakpoints,
    });
  }

  private async follow(recording: Recording, debuggee: Debuggee): Promise<void> {
    const { runFile } = recording;
    const { request, isFromExtension, isAttached } = this.launch;
    this.client.send(RECORDING_EVENT, { runFile, request, running: true } satisfies RecordingEvent);
    // An editor that asked for the threads before there was a program asks again only when it is told of one.
    this.client.send("thread", { reason: "started", threadId: MAIN_THREAD.id });
    let notesShown = 0;
    const keep = (run: Run) => {
      this.recorded = run;
      // Such as that the recording has ended early, after which nothing stops the program.
      for (const note of run.notes.slice(notesShown)) this.say(note);
      notesShown = run.notes.length;
    };
    const follower = followRunFile(runFile, keep, (error) => this.say(error.message));
    const ending = await recording.ended;
    debuggee.close();
    this.program = null;
    await follower.close();
    const failure = ending.startFailure ?? ending.recordingFailure;
    if (failure) this.client.print(`${failure}\n`, "important");
    else if (this.recorded) this.say(reportOn(this.recorded).summary);
    if (this.configuration.out || !isFromExtension) this.say(`The recording is in ${ending.runFile}`);
    this.client.send(RECORDING_EVENT, { runFile, request, running: false } satisfies RecordingEvent);
    if (!isAttached) this.client.send("exited", { exitCode: ending.exit.code ?? 1 });
  }

  private say(sentence: string): void {
    this.client.print(`${sentence}\n`, "console");
  }
}

/** Whether the request settled soon. It stays pending otherwise, and a program that has ended is no error. */
function briefly(request: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    setTimeout(resolve, PATIENCE_MS, false).unref();
    void Promise.allSettled([request]).then(() => resolve(true));
  });
}
