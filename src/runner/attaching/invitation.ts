// What a running program must execute to be recorded, and its answer. helper/boot/enter.py is the other side.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../processes/process-table";
import { cacheFolder } from "../python/environment";

const POLL_MS = 20;
/** From the claim on. The helper may have to be compiled first, in a program that keeps its threads busy. */
export const START_SECONDS = 60;

/** A refusal is a clause about the process, such as "it is being recorded already". */
export type Answer = { kind: "accepted" | "silent" | "ended" } | { kind: "refused"; reason: string };

export class Invitation {
  /** One statement, which binds no name and raises nothing. */
  readonly code: string;

  /** helper/leakline/config.py describes `config`. */
  constructor(
    distFolder: string,
    private readonly spoolFolder: string,
    config: object,
  ) {
    const helper = join(distFolder, "helper");
    const path = join(helper, "boot", "enter.py");
    const words = [helper, join(cacheFolder(), "bytecode"), spoolFolder, JSON.stringify(config)];
    const source = `${readFileSync(path, "utf8")}\nenter(${words.map(pythonString).join(", ")})\n`;
    // Under its own file's name, by which the tracer knows the helper's memory. The program may have rebound `exec`.
    const compiled = `compile(${pythonString(source)}, ${pythonString(path)}, "exec")`;
    this.code = `__import__("builtins").exec(${pythonString(`exec(${compiled}, {})`)}, {})`;
  }

  /** The same on a new thread, so that the one that was interrupted goes on at once. */
  get codeForInterruption(): string {
    const start = `__import__("_thread").start_new_thread(__import__("builtins").exec, (${pythonString(this.code)}, {}))`;
    return `try:\n    ${start}\nexcept:\n    pass\n`;
  }

  /** The process that has run the code, if one has. */
  get claimant(): number | null {
    const claim = readdirSync(this.spoolFolder).find((name) => name.endsWith(".claim"));
    return claim ? Number.parseInt(claim, 10) : null;
  }

  /** Whether the process has begun to run the code, within the time. */
  async isClaimed(pid: number, seconds: number, signal?: AbortSignal): Promise<boolean> {
    const deadline = performance.now() + seconds * 1000;
    while (!existsSync(this.path(pid, "claim"))) {
      if (performance.now() > deadline || signal?.aborted || !isRunning(pid)) return false;
      await sleep(POLL_MS);
    }
    return true;
  }

  /** A process that has not yet begun to run the code is too late from now on, and will do nothing. */
  async answerOf(pid: number): Promise<Answer> {
    const hasClaimed = mkdirSync(this.path(pid, "claim"), { recursive: true }) === undefined;
    const deadline = performance.now() + (hasClaimed ? START_SECONDS * 1000 : 0);
    while (!existsSync(this.path(pid, "answer"))) {
      if (!isRunning(pid)) return { kind: "ended" };
      if (performance.now() >= deadline) {
        return hasClaimed ? { kind: "refused", reason: `it was not ready in ${START_SECONDS} s` } : { kind: "silent" };
      }
      await sleep(POLL_MS);
    }
    const reason = readFileSync(this.path(pid, "answer"), "utf8");
    return reason ? { kind: "refused", reason } : { kind: "accepted" };
  }

  private path(pid: number, ending: string): string {
    return join(this.spoolFolder, `${pid}.${ending}`);
  }
}

/** In ASCII, which every way into a program carries unharmed. */
export function pythonString(text: string): string {
  const spell = (letter: string) => `\\U${letter.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  return JSON.stringify(text).replace(/[^ -~]/gu, spell);
}
