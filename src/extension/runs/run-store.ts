// A workspace's past runs: a folder of run files, each with side files, so that every window sees the same.
import { createHash } from "node:crypto";
import { closeSync, existsSync, openSync, readFileSync, readSync, renameSync, writeFileSync } from "node:fs";
import { readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { baseName } from "../../core/wording/units";
import { AttachRequest } from "../../protocol/attach";
import { LaunchRequest } from "../../protocol/launch";
import { makeFolder } from "../../runner/store/make-folder";
import { isBeingRecorded } from "../../runner/store/recorders";
import { cannotWrite, reserveRunFile } from "../../runner/store/run-file-writer";
import { OUTCOMES } from "./outcome-icons";

const RUN_ENDING = ".leakline";
/** Apart from the run, which people share, because `env` may hold secrets. */
const REQUEST_ENDING = ".request.json";
const NOTES_ENDING = ".notes.json";
/** For the side files of runs that lie elsewhere, as with a configuration's `out`. */
const OUTSIDE_FOLDER = "outside";
const HEADER_BYTES = 4096;

/** The command line finds the program again after a restart. */
const AttachedTo = v.object({ request: AttachRequest, commandLine: v.string() });
export type AttachedTo = v.InferOutput<typeof AttachedTo>;

/** What a run showed, so that listing the runs opens none. */
const RunNotes = v.object({
  /** For a run with no request to name it, such as an import. */
  title: v.optional(v.string()),
  headline: v.optional(v.object({ outcome: v.picklist(OUTCOMES), text: v.string(), summary: v.string() })),
  attachedTo: v.optional(AttachedTo),
  baseline: v.nullish(v.string()),
});
export type RunNotes = v.InferOutput<typeof RunNotes>;

export interface StoredRun extends RunNotes {
  runFile: string;
  title: string;
  bytes: number;
  /** When it was created and last written to, in seconds since 1970. */
  startedAt: number;
  modifiedAt: number;
  /** Null for an import. */
  request: LaunchRequest | null;
}

export class RunStore {
  readonly folder: string;
  /** Copies of the marked files, as they were when recorded. */
  readonly sourcesFolder: string;

  constructor(root: string) {
    this.folder = join(root, "runs");
    this.sourcesFolder = join(root, "sources");
  }

  /** The folder, made if need be, for a recorder to name its run file in. */
  writableFolder(): string {
    try {
      makeFolder(this.folder, 0o700);
    } catch (error) {
      throw cannotWrite(this.folder, error);
    }
    return this.folder;
  }

  /** The path of a new, empty run file, for a run that cannot be rerun. */
  create(title: string): string {
    const runFile = reserveRunFile(this.writableFolder(), title);
    this.note(runFile, { title });
    return runFile;
  }

  /** Keeps how a run was started, wherever its file is. */
  remember(runFile: string, request: LaunchRequest): void {
    this.writeSideFile(runFile, REQUEST_ENDING, request);
  }

  /** Null for a run that was not started here: what came with someone else's run is never run. */
  requestOf(runFile: string): LaunchRequest | null {
    return this.readSideFile(runFile, REQUEST_ENDING, LaunchRequest);
  }

  wasRecordedHere(runFile: string): boolean {
    return Boolean(this.requestOf(runFile) ?? this.notesOn(runFile).attachedTo);
  }

  titleOf(runFile: string): string {
    const request = this.requestOf(runFile);
    if (!request) return this.notesOn(runFile).title ?? baseName(runFile);
    const program = request.module ? `-m ${request.module}` : baseName(request.script ?? request.command ?? "");
    return request.label ? `${program}: ${request.label}` : [program, ...request.args].join(" ");
  }

  notesOn(runFile: string): RunNotes {
    return this.readSideFile(runFile, NOTES_ENDING, RunNotes) ?? {};
  }

  note(runFile: string, notes: RunNotes): void {
    if (!(this.holds(runFile) ? existsSync(runFile) : notes.attachedTo || this.wasRecordedHere(runFile))) return;
    const known = this.notesOn(runFile);
    const merged = { ...known, ...notes };
    if (JSON.stringify(merged) !== JSON.stringify(known)) this.writeSideFile(runFile, NOTES_ENDING, merged);
  }

  /** The newest first. */
  async list(): Promise<StoredRun[]> {
    const names = await readdir(this.folder).catch(() => []);
    const runs: StoredRun[] = [];
    for (const runFile of names.filter((name) => name.endsWith(RUN_ENDING)).map((name) => join(this.folder, name))) {
      const stats = await stat(runFile).catch(() => null);
      if (!stats?.isFile()) continue;
      runs.push({
        ...this.notesOn(runFile),
        runFile,
        title: this.titleOf(runFile),
        bytes: stats.size,
        // Some file systems keep no time of birth.
        startedAt: Math.min(stats.birthtimeMs || stats.mtimeMs, stats.mtimeMs) / 1000,
        modifiedAt: stats.mtimeMs / 1000,
        request: this.requestOf(runFile),
      });
    }
    return runs.sort((one, other) => other.startedAt - one.startedAt);
  }

  /** Does nothing to a file outside the store. */
  async remove(runFile: string): Promise<void> {
    if (!this.holds(runFile)) return;
    for (const ending of ["", REQUEST_ENDING, NOTES_ENDING]) await rm(runFile + ending, { force: true });
  }

  /** Leaves the runs that any window is recording. */
  async clear(): Promise<void> {
    for (const { runFile } of await this.list()) if (!(await isBeingRecorded(runFile))) await this.remove(runFile);
    for (const folder of [join(this.folder, OUTSIDE_FOLDER), this.sourcesFolder]) {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Removes the oldest runs until the rest fit the limit. The newest always stays. */
  async prune(limitBytes: number, keep: readonly string[]): Promise<void> {
    const runs = await this.list();
    let total = runs.reduce((sum, run) => sum + run.bytes, 0);
    for (const { runFile, bytes } of runs.slice(1).reverse()) {
      if (total <= limitBytes) break;
      if (keep.includes(runFile) || (await isBeingRecorded(runFile))) continue;
      await this.remove(runFile);
      total -= bytes;
    }
  }

  /** Moves another store's runs into this one. */
  async takeOver(folder: string): Promise<void> {
    for (const name of await readdir(folder).catch(() => [])) {
      await rename(join(folder, name), join(this.writableFolder(), name));
    }
  }

  private holds(runFile: string): boolean {
    return relative(this.folder, dirname(runFile)) === "" && runFile.endsWith(RUN_ENDING);
  }

  /** A run that lies elsewhere is known by its header, since another run may be written to the same path. */
  private sideFile(runFile: string, ending: string): string {
    if (this.holds(runFile)) return runFile + ending;
    return join(this.folder, OUTSIDE_FOLDER, digestOf(headerOf(runFile)) + ending);
  }

  private readSideFile<Content>(runFile: string, ending: string, schema: v.GenericSchema<Content>): Content | null {
    try {
      return v.parse(schema, JSON.parse(readFileSync(this.sideFile(runFile, ending), "utf8")));
    } catch {
      return null;
    }
  }

  private writeSideFile(runFile: string, ending: string, content: object): void {
    try {
      const path = this.sideFile(runFile, ending);
      makeFolder(dirname(path), 0o700);
      // Whole or not at all, since another window may be reading it.
      writeFileSync(`${path}.${process.pid}`, JSON.stringify(content), { mode: 0o600 });
      renameSync(`${path}.${process.pid}`, path);
    } catch {
      // On a full disk the run still opens; it is then rerun as a stranger's would be.
    }
  }
}

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 24);
}

function headerOf(runFile: string): string {
  const start = Buffer.alloc(HEADER_BYTES);
  const file = openSync(runFile, "r");
  try {
    return start.toString("utf8", 0, readSync(file, start)).split("\n", 1)[0] as string;
  } finally {
    closeSync(file);
  }
}
