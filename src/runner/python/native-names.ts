// Starts the process that names native functions, once a recording has any. It follows the journal and appends to it.
// helper/leakline/standalone/native_names.py is its twin.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { open } from "node:fs/promises";
import type { Environment } from "./environment";
import { probePath } from "./probe";

const NATIVE_RECORD = '\n{"type":"native",';
const FIRST_INTERPRETER = /^\{"type":"process",.*?"executable":("(?:[^"\\]|\\.)+")/m;
const PIECE_BYTES = 1024 ** 2;
const CHECK_INTERVAL_MS = 200;
const LAST_NAMES_MS = 60_000;

export interface NamingTarget {
  distFolder: string;
  /** Null for a command, whose first Python then serves. That one is recorded before any of the program has run. */
  python: string | null;
  env: Environment;
}

export class NativeNames {
  private readonly timer: NodeJS.Timeout | undefined;
  private checking = Promise.resolve();
  private checkedBytes = 0;
  private python: string | null;
  private follower: { child: ChildProcess; exited: Promise<unknown> } | undefined;

  constructor(
    private readonly journal: string,
    private readonly target: NamingTarget,
  ) {
    this.python = target.python;
    if (process.platform === "linux") this.timer = setInterval(() => this.check(), CHECK_INTERVAL_MS).unref();
  }

  /** Settles when the journal has the last names. Where naming fails, frames keep their library and offset. */
  async finish(): Promise<void> {
    if (!this.timer) return;
    clearInterval(this.timer);
    await this.check();
    if (!this.follower) return;
    const { child, exited } = this.follower;
    const limit = setTimeout(() => child.kill("SIGKILL"), LAST_NAMES_MS);
    child.stdin?.destroy();
    await exited;
    clearTimeout(limit);
  }

  private check(): Promise<void> {
    this.checking = this.checking
      .then(async () => {
        if (!this.follower && (await this.findsNativeRecord()) && this.python) this.start(this.python);
      })
      .catch(() => {});
    return this.checking;
  }

  private async findsNativeRecord(): Promise<boolean> {
    const file = await open(this.journal);
    try {
      for (let { size } = await file.stat(); this.checkedBytes < size; ) {
        const start = Math.max(0, this.checkedBytes - NATIVE_RECORD.length);
        const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(PIECE_BYTES, size - start)), {
          position: start,
        });
        if (bytesRead < buffer.length) return false;
        this.checkedBytes = start + bytesRead;
        this.python ??= JSON.parse(FIRST_INTERPRETER.exec(buffer.toString())?.[1] ?? "null");
        if (buffer.includes(NATIVE_RECORD)) return true;
      }
      return false;
    } finally {
      await file.close();
    }
  }

  private start(python: string): void {
    const child = spawn(python, ["-B", "-S", probePath(this.target.distFolder, "native_names"), this.journal], {
      cwd: "/",
      env: { ...this.target.env, PYTHONINSPECT: "" },
      stdio: ["pipe", "ignore", "ignore"],
      // Out of reach of the Ctrl-C that ends the program.
      detached: true,
    });
    this.follower = { child, exited: once(child, "exit").catch(() => {}) };
  }
}
