// The runs that are on screen: being recorded, marked in the source, or in a panel.
import * as vscode from "vscode";
import type { Analysis } from "../../core/model/charts";
import { UserError } from "../../core/user-error";
import { type Headline, headlineOf, unreadableHeadline } from "../../core/wording/run-headline";
import type { AnalysedRun } from "../../protocol/language-server";
import type { LanguageServer } from "../language-client";

export interface LiveRun {
  ended: Promise<unknown>;
  cancel(): PromiseLike<unknown>;
  inspect(): PromiseLike<unknown>;
}

export interface ShownRun {
  readonly runFile: string;
  title: string;
  /** Set while it is being recorded. */
  live: LiveRun | null;
  marked: boolean;
  /** The run file that it is compared with. */
  baseline: string | null;
  libraryRoots: string[];
  /** The latest from the language server. */
  result: AnalysedRun | null;
}

export type RunDescription = Pick<ShownRun, "runFile" | "title" | "baseline" | "libraryRoots">;

export function headlineFor({ analysis, error, baseline }: AnalysedRun): Headline {
  return analysis ? headlineOf(analysis.report, baseline?.comparison) : unreadableHeadline(error ?? "");
}

export class ShownRuns {
  private readonly changed = new vscode.EventEmitter<ShownRun>();
  readonly onChange = this.changed.event;
  /** The most recently chosen last. */
  private readonly runs = new Map<string, ShownRun>();
  private readonly holds = new Map<ShownRun, number>();

  constructor(private readonly server: LanguageServer) {
    server.onAnalysed((result) => {
      const run = this.runs.get(result.runFile);
      if (!run) return;
      run.result = result;
      this.changed.fire(run);
    });
  }

  get all(): ShownRun[] {
    return [...this.runs.values()];
  }

  /** The run files in use, baselines included. */
  get files(): string[] {
    return this.all.flatMap(({ runFile, baseline }) => (baseline ? [runFile, baseline] : runFile));
  }

  /** The run that a command with no argument is about. */
  get current(): ShownRun | undefined {
    return this.all.findLast(({ marked }) => marked);
  }

  find(runFile: string): ShownRun | undefined {
    return this.runs.get(runFile);
  }

  /** Marks a run's lines, in place of those of any run that has ended. */
  show(description: RunDescription, live?: LiveRun): ShownRun {
    const run = this.add(description);
    this.runs.delete(run.runFile);
    this.runs.set(run.runFile, run);
    for (const other of this.runs.values()) other.marked = other === run || other.live !== null;
    if (live) {
      run.live = live;
      const end = () => {
        run.live = null;
        this.update(run);
      };
      live.ended.then(end, end);
    }
    this.update(run);
    return run;
  }

  compare(run: ShownRun, baseline: string | null): void {
    run.baseline = baseline;
    this.update(run);
  }

  unmark(runs: ShownRun[]): void {
    for (const run of runs) run.marked = false;
    for (const run of runs) this.update(run);
  }

  /** Keeps a run analysed, marked or not, until the result is disposed. */
  hold(run: ShownRun): vscode.Disposable {
    this.holds.set(run, (this.holds.get(run) ?? 0) + 1);
    return new vscode.Disposable(() => {
      const left = (this.holds.get(run) ?? 1) - 1;
      if (left > 0) this.holds.set(run, left);
      else this.holds.delete(run);
      this.update(run);
    });
  }

  /** Waits for an analysis: with `final`, for the one that covers the whole recording. */
  async analysisOf(description: RunDescription, { final = false } = {}): Promise<AnalysedRun & { analysis: Analysis }> {
    const run = this.add(description);
    const hold = this.hold(run);
    this.update(run);
    try {
      while (!run.result || (final && run.result.live)) await this.nextChange();
      const { analysis, error } = run.result;
      if (!analysis) throw new UserError(error ?? "The run holds nothing. Record it again.");
      return { ...run.result, analysis };
    } finally {
      hold.dispose();
    }
  }

  private add({ runFile, title, baseline, libraryRoots }: RunDescription): ShownRun {
    const fresh = { runFile, title, baseline, libraryRoots, live: null, marked: false, result: null };
    const run = this.runs.get(runFile) ?? fresh;
    this.runs.set(runFile, run);
    return run;
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      const listener = this.onChange(() => {
        listener.dispose();
        resolve();
      });
    });
  }

  private update(changed: ShownRun): void {
    for (const run of this.all) if (!run.live && !run.marked && !this.holds.has(run)) this.runs.delete(run.runFile);
    this.server.setRuns(
      this.all.map(({ runFile, live, marked, baseline, libraryRoots }) => {
        return { runFile, live: live !== null, marked, baseline, libraryRoots };
      }),
    );
    this.changed.fire(changed);
  }
}
