// The workspace's past runs, with what each showed, so that listing them opens none.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { baseName } from "../../core/wording/units";
import type { LaunchRequest } from "../../protocol/launch";
import { RunStore, type StoredRun } from "../../runner/store/run-store";
import { setting } from "../settings";
import type { Headline } from "./run-headline";

export interface RunNotes {
  /** For a run with no request to name it, such as an import. */
  title?: string;
  headline?: Headline;
  baseline?: string | null;
}

export interface ListedRun extends StoredRun, RunNotes {
  title: string;
}

const NOTES_KEY = "runs";

export class StoredRuns {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  readonly folder: string;
  /** Copies of the marked files, as they were when recorded. */
  readonly sourcesFolder: string;
  private notes: Record<string, RunNotes>;

  constructor(private readonly context: vscode.ExtensionContext) {
    const storage = (context.storageUri ?? context.globalStorageUri).fsPath;
    this.folder = join(storage, "runs");
    this.sourcesFolder = join(storage, "sources");
    this.notes = context.workspaceState.get(NOTES_KEY, {});
  }

  get limitBytes(): number {
    return setting("storedRunsLimit") * 1024 * 1024;
  }

  private get store(): RunStore {
    return new RunStore(this.folder, this.limitBytes);
  }

  holds(runFile: string): boolean {
    return join(this.folder, baseName(runFile)) === runFile;
  }

  /** A string names a run that cannot be rerun. */
  async create(request: LaunchRequest | string): Promise<string> {
    const runFile = await this.store.create(request);
    if (typeof request === "string") this.note(runFile, { title: request });
    return runFile;
  }

  requestOf(runFile: string): Promise<LaunchRequest | null> {
    return this.store.requestOf(runFile);
  }

  async titleOf(runFile: string): Promise<string> {
    return this.title(runFile, await this.requestOf(runFile));
  }

  /** The newest first. */
  async list(): Promise<ListedRun[]> {
    const runs = await this.store.list();
    return runs.map((run) => ({ ...run, ...this.notesOn(run.runFile), title: this.title(run.runFile, run.request) }));
  }

  notesOn(runFile: string): RunNotes {
    return this.notes[runFile] ?? {};
  }

  note(runFile: string, notes: RunNotes): void {
    const merged = { ...this.notesOn(runFile), ...notes };
    if (!this.holds(runFile) || JSON.stringify(merged) === JSON.stringify(this.notes[runFile])) return;
    this.save({ ...this.notes, [runFile]: merged });
  }

  async remove(runFile: string): Promise<void> {
    await this.store.remove(runFile);
    await this.forgetRemoved();
  }

  async clear(keep: string[]): Promise<void> {
    await this.store.clear(keep);
    await rm(this.sourcesFolder, { recursive: true, force: true });
    await this.forgetRemoved();
  }

  async prune(keep: string[]): Promise<void> {
    if ((await this.store.prune(keep)).length > 0) await this.forgetRemoved();
  }

  private title(runFile: string, request: LaunchRequest | null): string {
    if (!request) return this.notesOn(runFile).title ?? baseName(runFile);
    const program = request.script ? baseName(request.script) : `-m ${request.module}`;
    return request.label ? `${program}: ${request.label}` : [program, ...request.args].join(" ");
  }

  private async forgetRemoved(): Promise<void> {
    const kept = new Set((await this.store.list()).map(({ runFile }) => runFile));
    this.save(Object.fromEntries(Object.entries(this.notes).filter(([runFile]) => kept.has(runFile))));
  }

  private save(notes: Record<string, RunNotes>): void {
    this.notes = notes;
    void this.context.workspaceState.update(NOTES_KEY, notes);
    this.changed.fire();
  }
}

/** `14:32` today, and otherwise with the date. */
export function formatWhen(seconds: number): string {
  const date = new Date(seconds * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(vscode.env.language, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}
