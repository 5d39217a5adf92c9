// The editor's past runs: a folder of run files, each with a side file that says how to run it again.

import { createReadStream } from "node:fs";
import { readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { text } from "node:stream/consumers";
import * as v from "valibot";
import { LaunchRequest } from "../../protocol/launch";
import { makeFolder } from "./make-folder";
import { cannotWrite, reserveRunFile } from "./run-file-writer";

const RUN_ENDING = ".leakline";
const REQUEST_ENDING = ".request.json";
/** Longer than the longest gap between two records, so a run that another window is recording is never pruned. */
const IN_USE_MS = 15 * 60 * 1000;

export interface StoredRun {
  runFile: string;
  bytes: number;
  /** When it was created and last written to, in seconds since 1970. */
  startedAt: number;
  modifiedAt: number;
  /** Null for an import. */
  request: LaunchRequest | null;
}

export class RunStore {
  constructor(
    readonly folder: string,
    private readonly limitBytes: number,
  ) {}

  /** The path of a new, empty run file. A string is the name of a run that cannot be rerun, such as an import. */
  async create(request: LaunchRequest | string): Promise<string> {
    try {
      makeFolder(this.folder, 0o700);
      if (typeof request === "string") return reserveRunFile(this.folder, request);
      const runFile = reserveRunFile(this.folder, request.script ?? request.module ?? "run");
      // Apart from the run, which people share, because `env` may hold secrets.
      await writeFile(runFile + REQUEST_ENDING, JSON.stringify(request), { mode: 0o600 });
      return runFile;
    } catch (error) {
      throw cannotWrite(this.folder, error);
    }
  }

  /** The newest first. */
  async list(): Promise<StoredRun[]> {
    const names = await readdir(this.folder).catch(() => []);
    const runs: StoredRun[] = [];
    for (const runFile of names.filter((name) => name.endsWith(RUN_ENDING)).map((name) => join(this.folder, name))) {
      const stats = await stat(runFile).catch(() => null);
      if (!stats?.isFile()) continue;
      runs.push({
        runFile,
        bytes: stats.size,
        // Some file systems keep no time of birth.
        startedAt: Math.min(stats.birthtimeMs || stats.mtimeMs, stats.mtimeMs) / 1000,
        modifiedAt: stats.mtimeMs / 1000,
        request: await this.requestOf(runFile),
      });
    }
    return runs.sort((one, other) => other.startedAt - one.startedAt);
  }

  /** Null for a file from elsewhere: what came with someone else's run is never run. */
  async requestOf(runFile: string): Promise<LaunchRequest | null> {
    if (!this.holds(runFile)) return null;
    try {
      return v.parse(LaunchRequest, JSON.parse(await readFile(runFile + REQUEST_ENDING, "utf8")));
    } catch {
      return null;
    }
  }

  /** Does nothing to a file outside the store. */
  async remove(runFile: string): Promise<void> {
    if (!this.holds(runFile)) return;
    await rm(runFile, { force: true });
    await rm(runFile + REQUEST_ENDING, { force: true });
  }

  async clear(keep: readonly string[] = []): Promise<void> {
    for (const { runFile } of await this.list()) if (!keep.includes(runFile)) await this.remove(runFile);
  }

  /** Removes the oldest runs until the rest fit the limit, and returns them. The newest always stays. */
  async prune(keep: readonly string[] = []): Promise<string[]> {
    const runs = await this.list();
    let total = runs.reduce((sum, run) => sum + run.bytes, 0);
    const removed: string[] = [];
    for (const run of runs.slice(1).reverse()) {
      if (total <= this.limitBytes) break;
      if (keep.includes(run.runFile) || (await isBeingRecorded(run))) continue;
      await this.remove(run.runFile);
      removed.push(run.runFile);
      total -= run.bytes;
    }
    return removed;
  }

  private holds(runFile: string): boolean {
    return relative(this.folder, dirname(runFile)) === "" && runFile.endsWith(RUN_ENDING);
  }
}

async function isBeingRecorded({ runFile, bytes, modifiedAt, request }: StoredRun): Promise<boolean> {
  if (!request || Date.now() - modifiedAt * 1000 > IN_USE_MS) return false;
  const end = await text(createReadStream(runFile, { start: Math.max(0, bytes - 256) })).catch(() => "");
  return !end.includes('{"type":"exit"');
}
