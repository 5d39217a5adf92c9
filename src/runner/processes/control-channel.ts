// Requests, replies and events are files in a folder that only the user can enter,
// so the program holds no descriptor of ours and no other account can reach it.
import {
  closeSync,
  existsSync,
  fchmodSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { isRunning } from "./process-table";
import { makeTemporaryFolder, removeTemporaryFolder } from "./spool";

const POLL_INTERVAL_MS = 15;
const EVENT_FILE = /^(\d+)\.(\d+)\.event$/;

export interface ControlMessage {
  command: string;
  [field: string]: unknown;
}

export interface RequestLimits {
  /** How long the helper may take to pick the request up. It cannot while native code holds the GIL. */
  pickUpMs?: number;
  answerMs?: number;
}

export interface ControlChannel {
  /** Rejects with the helper's error, when the process ends, or past a limit. By default there is none. */
  request(pid: number, message: ControlMessage, limits?: RequestLimits): Promise<unknown>;
  /** Events come in each process's order, and wait for the first listener. Returns how to stop listening. */
  onEvent(listener: (pid: number, event: unknown) => void): () => void;
}

interface Pending {
  pid: number;
  pickUpBy: number;
  answerBy: number;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export class ControlFolder implements ControlChannel {
  readonly folder = makeTemporaryFolder();
  /** By the file's path without its ending. */
  private readonly pending = new Map<string, Pending>();
  private readonly listeners = new Set<(pid: number, event: unknown) => void>();
  private requests = 0;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  /** A process that has changed its user has a folder of its own, which `mailboxes` gives by pid. */
  constructor(private readonly mailboxes: () => Map<number, string> = () => new Map()) {}

  request(pid: number, message: ControlMessage, limits: RequestLimits = {}): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error("The program has ended.");
      const stem = join(this.mailboxes().get(pid) ?? this.folder, `${pid}.${++this.requests}`);
      writeReadable(`${stem}.draft`, JSON.stringify(message));
      renameSync(`${stem}.draft`, `${stem}.request`);
      const after = (limit = Number.POSITIVE_INFINITY) => performance.now() + limit;
      this.pending.set(stem, {
        pid,
        pickUpBy: after(limits.pickUpMs),
        answerBy: after(limits.answerMs),
        resolve,
        reject,
      });
      this.updateTimer();
    });
  }

  onEvent(listener: (pid: number, event: unknown) => void): () => void {
    this.listeners.add(listener);
    this.updateTimer();
    return () => {
      this.listeners.delete(listener);
      this.updateTimer();
    };
  }

  /** Delivers what has arrived, fails the other requests and removes the folder. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.poll();
    removeTemporaryFolder(this.folder);
  }

  private updateTimer(): void {
    if (!this.closed && this.pending.size + this.listeners.size > 0) {
      this.timer ??= setInterval(() => this.poll(), POLL_INTERVAL_MS);
    } else {
      clearInterval(this.timer);
      this.timer = undefined;
    }
  }

  private poll(): void {
    for (const [stem, request] of this.pending) {
      if (this.settle(stem, request)) this.pending.delete(stem);
    }
    if (this.listeners.size > 0) {
      for (const folder of [this.folder, ...this.mailboxes().values()]) this.deliverEvents(folder);
    }
    this.updateTimer();
  }

  private settle(stem: string, request: Pending): boolean {
    // Asked first, because a process may reply and end at once.
    const running = !this.closed && isRunning(request.pid);
    const reply = takeJson(`${stem}.reply`) as { result?: unknown; error?: unknown } | undefined;
    if (reply) {
      if (reply.error === undefined) request.resolve(reply.result);
      else request.reject(new Error(String(reply.error)));
      return true;
    }
    const time = performance.now();
    const late = time > request.answerBy || (time > request.pickUpBy && existsSync(`${stem}.request`));
    if (running && !late) return false;
    rmSync(`${stem}.request`, { force: true });
    request.reject(new Error(`Process ${request.pid} ${running ? "did not answer in time" : "has ended"}.`));
    return true;
  }

  private deliverEvents(folder: string): void {
    const events = (existsSync(folder) ? readdirSync(folder) : [])
      .map((name) => EVENT_FILE.exec(name))
      .filter((match) => match !== null)
      .sort((one, other) => Number(one[2]) - Number(other[2]));
    for (const [name, pid] of events) {
      const event = takeJson(join(folder, name));
      if (event === undefined) return;
      for (const listener of [...this.listeners]) listener(Number(pid), event);
    }
  }
}

/** Its folder keeps the file private, and the umask must not keep it from a process of another user. */
function writeReadable(path: string, text: string): void {
  const file = openSync(path, "wx");
  try {
    fchmodSync(file, 0o644);
    writeFileSync(file, text);
  } finally {
    closeSync(file);
  }
}

/** Reads and removes a file. Undefined while it is missing or half written. */
function takeJson(path: string): unknown {
  try {
    const value = JSON.parse(readFileSync(path, "utf8"));
    rmSync(path);
    return value;
  } catch {
    return undefined;
  }
}
