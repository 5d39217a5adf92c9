// The order of the page: the answer, then the evidence, then whatever else the run has to say.
import type { Analysis } from "../core/model/charts";
import { peakLeads } from "../core/wording/overview";
import type { PanelView } from "../protocol/panel";
import { Notice } from "./controls/notice";
import { FindingDetail } from "./findings/finding-detail";
import { FindingsTable } from "./findings/findings-table";
import { usePanel } from "./panel-context";
import { AboutRun } from "./sections/about-run";
import { Census } from "./sections/census";
import { Changes } from "./sections/changes";
import { Compilations } from "./sections/compilations";
import { Devices } from "./sections/devices";
import { Handlers } from "./sections/handlers";
import { Header } from "./sections/header";
import { ChangedFiles, Notes } from "./sections/notes";
import { LargestHolders, PeakSection } from "./sections/peak";
import { Processes } from "./sections/processes";
import { ResidentMemory } from "./sections/resident-memory";
import { Verdict } from "./sections/verdict";
import { axisFor, fittingAxis } from "./trend/axis";
import { TrendChart } from "./trend/trend-chart";

export function RunPage({ view }: { view: PanelView | null }) {
  if (!view) {
    return (
      <main>
        <h1>Leakline</h1>
        <p class="quiet">Opening the run…</p>
      </main>
    );
  }
  return (
    <main>
      <Header view={view} />
      {view.idle && !view.analysis?.report.notebook && (
        <Notice kind="info">
          {view.attached
            ? "The program is idle. Give it some work, since a leak shows only while it runs."
            : "The program is waiting. If it asks for input, type in its terminal."}
        </Notice>
      )}
      {view.error && <Notice kind="error">{view.error}</Notice>}
      {view.analysis && <Results view={view} analysis={view.analysis} />}
      {!view.analysis && !view.error && (
        <Notice kind="info">
          {view.running
            ? "Waiting for the first snapshot. The chart appears as soon as the program has started."
            : "Reading the run…"}
        </Notice>
      )}
    </main>
  );
}

function Results({ view, analysis }: { view: PanelView; analysis: Analysis }) {
  const { state } = usePanel();
  const { report, charts } = analysis;
  // An import is not worth the reader's attention until they ask.
  const selected =
    report.findings.find(({ id }) => id === state.finding) ??
    report.findings.find(({ trend }) => trend !== "one-off") ??
    null;
  const axis = axisFor(charts.timeline, state.axis ?? fittingAxis(analysis, view.baseline?.comparison));
  const atPeak = (
    <>
      <PeakSection analysis={analysis} />
      <LargestHolders report={report} />
    </>
  );
  return (
    <div class="columns">
      <div>
        <Verdict report={report} running={view.running} comparison={view.baseline?.comparison ?? null} />
        <ChangedFiles files={view.changedFiles} />
        {view.baseline && <Changes baseline={view.baseline} />}
        <TrendChart view={view} analysis={analysis} axis={axis} selected={selected} />
        <FindingsTable analysis={analysis} axis={axis} selected={selected} />
        <Handlers report={report} />
      </div>
      <div>
        {peakLeads(report) && atPeak}
        {selected && <FindingDetail view={view} analysis={analysis} finding={selected} />}
        {!peakLeads(report) && atPeak}
        <Notes notes={report.notes} />
        <Compilations compilations={report.compilations} />
        <Devices analysis={analysis} />
        <Processes analysis={analysis} />
        <ResidentMemory timeline={charts.timeline} axis={axis} />
        <Census census={report.census} />
        <AboutRun report={report} running={view.running} />
      </div>
    </div>
  );
}
