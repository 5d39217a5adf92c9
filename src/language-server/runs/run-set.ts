// The runs that the client has chosen, each with its comparison and its marks.
import type { Report } from "../../core/model/report";
import { placeOfSource } from "../../core/model/source";
import type { AnalysedRun, RunChoice } from "../../protocol/language-server";
import { createPathMapper } from "../../runner/store/path-mapping";
import { type Mark, marksOf } from "../marks/marks";
import { asInWorkspace, fileKey } from "../source/file-identity";
import { OpenRun } from "./open-run";
import { pastOf } from "./past";
import type { RecordedSources } from "./recorded-sources";

export interface MarkedRun {
  run: Pick<OpenRun, "runFile" | "live" | "analysis" | "recordedLines">;
  report: Report;
  /** By `fileKey`. */
  marks: Map<string, Mark[]>;
}

export class RunSet {
  workspaceFolders: string[] = [];
  private lensFacts = "";
  private choices: RunChoice[] = [];
  private readonly open = new Map<string, OpenRun>();
  private readonly results = new Map<string, MarkedRun>();

  constructor(
    private readonly sources: RecordedSources,
    private readonly listener: { analysed(run: AnalysedRun): void; marksChanged(lensesDiffer: boolean): void },
  ) {}

  /** The most recently chosen last. */
  get marked(): MarkedRun[] {
    return this.choices.flatMap(({ runFile, marked }) => (marked && this.results.get(runFile)) || []);
  }

  find(runFile: string): OpenRun | undefined {
    return this.open.get(runFile);
  }

  choose(choices: RunChoice[]): void {
    const earlier = this.choices;
    this.choices = choices;
    const needed = new Set(choices.flatMap(({ runFile, baseline }) => [runFile, baseline]));
    for (const [runFile, run] of this.open) {
      if (needed.has(runFile)) continue;
      run.close();
      this.open.delete(runFile);
      this.results.delete(runFile);
    }
    for (const choice of choices) {
      const run = this.ensureOpen(choice.runFile, choice.live, choice.libraryRoots);
      if (run.live && !choice.live) void run.finish();
    }
    for (const choice of choices) {
      if (choice.baseline) this.ensureOpen(choice.baseline, false, choice.libraryRoots);
      if (earlier.find(({ runFile }) => runFile === choice.runFile)?.baseline !== choice.baseline)
        this.conclude(choice);
    }
    this.listener.marksChanged(true);
  }

  private ensureOpen(runFile: string, live: boolean, libraryRoots: string[]): OpenRun {
    const known = this.open.get(runFile);
    if (known) return known;
    const { workspaceFolders } = this;
    const findLocally = createPathMapper({ workspaceFolders, libraryRoots });
    const mapPath = (recorded: string) => asInWorkspace(findLocally(recorded), workspaceFolders);
    const run = new OpenRun(runFile, live, { mapPath }, this.sources, () => {
      for (const choice of this.choices) {
        if (choice.runFile === runFile || choice.baseline === runFile) this.conclude(choice);
      }
      this.listener.marksChanged(this.haveLensesChanged());
    });
    this.open.set(runFile, run);
    return run;
  }

  /** The editor waits for a pause in the requests to refresh its lenses, and a live run would never leave it one. */
  private haveLensesChanged(): boolean {
    const before = this.lensFacts;
    this.lensFacts = JSON.stringify(
      this.marked.map(({ run, marks }) => [
        run.live || Date.now(),
        [...marks.values()].flat().map(({ file, line, kind, headline, reasons: [first] }) => {
          return [file, line, kind, headline, first && "finding" in first && [first.finding.id, first.finding.heldBy]];
        }),
      ]),
    );
    return this.lensFacts !== before;
  }

  private conclude({ runFile, baseline: baselineFile }: RunChoice): void {
    const run = this.open.get(runFile);
    const earlier = baselineFile ? this.open.get(baselineFile) : undefined;
    if (!run || !(run.analysis || run.error)) return;
    // A verdict that changed to "fixed" a moment after it was shown would be announced twice.
    if (earlier && !earlier.analysis && !earlier.error && !run.live) return;

    const { live, analysis, error, changedFiles, isIdle } = run;
    let baseline: AnalysedRun["baseline"] = null;
    if (analysis) {
      const { report } = analysis;
      const past = pastOf(run, report, earlier);
      baseline = past?.baseline ?? null;
      const marks = byFile(marksOf(report, baseline?.comparison ?? null, past?.place ?? ((site) => site)));
      const marked = new Set([...marks.values()].flat().map(({ file }) => fileKey(file)));
      for (const { path } of report.run.userFiles) {
        if (marked.has(fileKey(path)) || report.phases.some(({ site }) => site?.file === path)) run.recordedLines(path);
      }
      this.results.set(runFile, { run, report, marks });
    }
    this.listener.analysed({ runFile, live, analysis, error, baseline, changedFiles, isIdle });
  }
}

function byFile(marks: Mark[]): Map<string, Mark[]> {
  const files = new Map<string, Mark[]>();
  for (const mark of marks) {
    const key = fileKey(placeOfSource(mark.file).file);
    if (files.get(key)?.push(mark) === undefined) files.set(key, [mark]);
  }
  return files;
}
