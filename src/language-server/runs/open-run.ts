// One run file, followed as it grows and analysed at a pace that its cost allows.
import { unwatchFile, watchFile } from "node:fs";
import { stat } from "node:fs/promises";
import { analyse } from "../../core/analyse";
import type { Analysis } from "../../core/model/charts";
import type { Run } from "../../core/model/run";
import type { ReaderOptions } from "../../formats/run-file/reader";
import { changedFiles } from "../../runner/store/path-mapping";
import { followRunFile, readRunFile } from "../../runner/store/run-file";
import { fileKey } from "../source/file-identity";
import { isIdle } from "./idleness";
import type { RecordedSources } from "./recorded-sources";

const MIN_INTERVAL_MS = 500;
/** The program shares the machine, so analysis takes at most a fifth of one core. */
const REST_PER_COST = 4;
const SMALL_FILE_BYTES = 64 * 1024;
const WATCH_INTERVAL_MS = 1000;

export class OpenRun {
  analysis: Analysis | null = null;
  error: string | null = null;
  changedFiles: string[] = [];
  isIdle = false;

  private follower: { close(): Promise<void> } | null = null;
  private run: Run | null = null;
  private timer: NodeJS.Timeout | undefined;
  private nextAnalysis = 0;
  private finishing = false;
  private closed = false;
  private readonly texts = new Map<string, string[] | null>();

  /** A run that is not `live` is followed all the same, since the `leakline` command may be writing it. */
  constructor(
    readonly runFile: string,
    public live: boolean,
    private readonly reading: ReaderOptions,
    private readonly sources: RecordedSources,
    private readonly onChange: () => void,
  ) {
    this.follow();
    watchFile(runFile, { interval: WATCH_INTERVAL_MS, persistent: false }, this.followAgain);
    if (!live) this.refuseIfEmpty().catch((error) => this.fail(error));
  }

  /** The recording has ended, so the next analysis is the last. */
  async finish(): Promise<void> {
    if (this.finishing) return;
    this.finishing = true;
    await this.follower?.close();
    this.live = false;
    if (this.run) await this.update();
    else this.fail(this.error ?? "Nothing was recorded. Run the program again.");
  }

  close(): void {
    this.closed = true;
    unwatchFile(this.runFile, this.followAgain);
    this.stopFollowing();
  }

  /** A file as it was when recorded, or null if that is lost. It is read once, so ask before the user edits it. */
  recordedLines(file: string): string[] | null {
    const key = fileKey(file);
    if (!this.texts.has(key)) {
      const recorded = this.analysis?.report.run.userFiles.find(({ path }) => fileKey(path) === key);
      this.texts.set(key, this.sources.linesOf(file, recorded?.checksum ?? null));
    }
    return this.texts.get(key) ?? null;
  }

  private follow(): void {
    const onGrow = (run: Run) => {
      if (this.follower !== follower) return;
      this.run = run;
      this.timer ??= setTimeout(() => this.update(), Math.max(0, this.nextAnalysis - Date.now()));
    };
    const onError = (error: Error) => this.follower === follower && this.fail(error);
    const follower = followRunFile(this.runFile, onGrow, onError, this.reading);
    this.follower = follower;
  }

  /** `leakline run --out` writes a new run over the old one. A run that we recorded is never replaced. */
  private readonly followAgain = (): void => {
    if (!this.follower && !this.finishing && !this.closed) this.follow();
  };

  /** The run is let go, since it is far larger than its analysis. */
  private stopFollowing(): void {
    clearTimeout(this.timer);
    void this.follower?.close();
    [this.timer, this.follower, this.run] = [undefined, null, null];
  }

  /** The follower would wait for ever on a file that is missing, or that ends before its header does. */
  private async refuseIfEmpty(): Promise<void> {
    const size = (await stat(this.runFile).catch(() => null))?.size ?? 0;
    if (size < SMALL_FILE_BYTES) await readRunFile(this.runFile);
  }

  private async update(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { run } = this;
    if (!run) return;
    try {
      const started = Date.now();
      if (run.startedAt !== this.analysis?.report.run.startedAt) this.texts.clear();
      this.analysis = analyse(run);
      this.error = null;
      this.isIdle = this.live && isIdle(run);
      this.nextAnalysis = Date.now() + Math.max(MIN_INTERVAL_MS, (Date.now() - started) * REST_PER_COST);
      if (!this.live && (this.finishing || run.exit || this.analysis.report.complete)) this.stopFollowing();
      if (!this.live) this.changedFiles = await changedFiles(this.analysis.report.run.userFiles);
    } catch (error) {
      return this.fail(error);
    }
    if (!this.closed) this.onChange();
  }

  private fail(error: unknown): void {
    this.stopFollowing();
    this.error = error instanceof Error ? error.message : String(error);
    if (!this.closed) this.onChange();
  }
}
