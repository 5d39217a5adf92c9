import { EventEmitter } from "node:events";
import * as v from "valibot";
import { UserError } from "../core/user-error";
import type { ControlChannel } from "../runner/processes/control-channel";
import { HelperEvent, Refusal, type Stopped } from "./helper-messages";

type Job = { resolve(result: unknown): void; reject(error: Error): void };

/** The helper in the program's first process. Its children are recorded, but never stop. */
export class Debuggee {
  stop: Stopped | null = null;
  private pid: number | null = null;
  private readonly jobs = new Map<number, Job>();
  private nextJob = 1;
  private readonly events = new EventEmitter();
  private readonly unsubscribe: () => void;

  constructor(private readonly control: ControlChannel) {
    this.unsubscribe = control.onEvent((pid, event) => this.receive(pid, event));
  }

  /** The helper is `ready` before the program's first line, and again after an `exec`. */
  on(event: "ready" | "continued", listener: () => void): void;
  on(event: "stopped", listener: (stop: Stopped) => void): void;
  on(event: string, listener: (stop: Stopped) => void): void {
    this.events.on(event, listener);
  }

  isAtBreakpoint(thread: number): boolean {
    return this.stop?.thread === thread && this.stop.breakpoints.length > 0;
  }

  async ask(action: string, fields: object = {}): Promise<unknown> {
    if (this.pid === null) throw new UserError("The program is not running.");
    const answer = await this.control.request(this.pid, { command: "debug", action, ...fields });
    if (v.is(Refusal, answer)) throw new UserError(answer.refusal);
    return answer;
  }

  async resume(action: "continue" | "step", fields: object = {}): Promise<void> {
    this.endStop();
    await this.ask(action, fields);
  }

  /** For work that may run the program's code, and so may never return. Continue and Stop must not wait for it. */
  runJob(kind: string, fields: object): Promise<unknown> {
    if (!this.stop) throw new UserError("The program is running. Pause it first (F6).");
    const job = this.nextJob++;
    return new Promise((resolve, reject) => {
      this.jobs.set(job, { resolve, reject });
      this.ask("job", { job, kind, ...fields }).catch(reject);
    }).finally(() => this.jobs.delete(job));
  }

  close(): void {
    this.unsubscribe();
    this.endStop();
    this.pid = null;
  }

  private endStop(): void {
    this.stop = null;
    for (const job of this.jobs.values()) job.reject(new UserError("The program went on before this had finished."));
  }

  private receive(pid: number, message: unknown): void {
    const parsed = v.safeParse(HelperEvent, message);
    if (!parsed.success) return;
    const event = parsed.output;
    if (event.event === "answered") {
      const job = this.jobs.get(event.job);
      if (event.error === null) job?.resolve(event.result);
      else job?.reject(new UserError(event.error));
      return;
    }
    if (event.event === "ready") this.pid = pid;
    if (event.event === "stopped") this.stop = event;
    else this.endStop();
    this.events.emit(event.event, event);
  }
}
