// From a recording to its conclusions. Nothing here does I/O, so every front end gives the same answer.
import { flameOf } from "./charts/flame";
import { TimelineBuilder } from "./charts/timeline";
import { describeDevices } from "./devices/overview";
import { withCompilations } from "./growth/findings";
import { findGrowth } from "./growth/overview";
import { describePhases } from "./growth/phases";
import { harmlessGrowthNotes } from "./growth/resident";
import { judge, outOfMemoryOf, totalLeak } from "./growth/verdict";
import { censusOf } from "./holders/explain";
import { largestHoldersOf } from "./holders/largest";
import type { Analysis } from "./model/charts";
import type { Report, RunFacts } from "./model/report";
import type { RecordedProcess, Run } from "./model/run";
import { withNativeStacks } from "./native/origins";
import { kernelOf, summariseCells, withCellRuns } from "./notebook/cells";
import { isSuperseded } from "./notebook/edits";
import { isKernelsFinding } from "./notebook/kernel-stacks";
import { describePeaks, ledByEnding } from "./peak/overview";
import { describeProcesses } from "./processes/lanes";

const MOST_FLAMES = 30;

export function reportOn(run: Run): Report {
  return study(run).report;
}

export function analyse(run: Run): Analysis {
  const { report, growth, spans, processes, devices, peaks } = study(run);
  const builder = new TimelineBuilder(run, growth);
  const risesOf = new Map(growth.conclusions.map(({ finding, rises }) => [finding.id, rises]));
  const ids = report.findings.map(({ id }) => id);
  const charts = {
    timeline: builder.timeline(),
    findings: Object.fromEntries(ids.map((id) => [id, builder.curveOf(risesOf.get(id))])),
    lines: builder.lines(),
    flames: Object.fromEntries(ids.slice(0, MOST_FLAMES).map((id) => [id, flameOf(risesOf.get(id) ?? [], run.stacks)])),
    peakFlame: peaks.flame(),
    lanes: processes.lanes,
    stages: processes.stages,
    spans,
    devices: devices.charts,
    marks: run.marks,
  };
  return { report, charts };
}

function study(run: Run) {
  const growth = findGrowth(run);
  const { main } = growth;
  const superseded = growth.conclusions.filter((each) => isSuperseded(run, each));
  const conclusions = growth.conclusions.filter(
    (each) => !superseded.includes(each) && !isKernelsFinding(run, each.finding),
  );
  const processes = describeProcesses(run);
  const devices = describeDevices(run, growth.iterationsAt);
  const findings = withCompilations(
    conclusions.map(({ finding, rises }) => withNativeStacks(finding, rises, run.stacks)),
    devices.compilations,
  );
  const { phases, spans } = describePhases(growth.stretches, findings, main);
  const peaks = describePeaks(run, processes, findings);
  const leadingId = findings[0]?.trend === "leak" ? findings[0].phase : main?.id;
  const leading = phases.find(({ id }) => id === leadingId);
  const isFragmented = conclusions.some(({ rises }) => rises.some(({ cause }) => cause.kind === "fragments"));
  // A command may first run another Python, for a small step or as a wrapper.
  const lead = main?.process ?? run.processes[0];
  const report: Report = {
    ...ledByEnding(judge(run, conclusions, phases, main), peaks.tree),
    ...peaks.tree,
    engine: lead?.engine ?? "none",
    engineReason: lead?.engineReason ?? null,
    complete: hasEnded(run) && !run.exit?.cancelled && !run.exit?.failure,
    loop: leading?.site ? { ...leading.site, iterations: leading.iterations ?? 0 } : null,
    phases,
    findings,
    leak: totalLeak(findings),
    outOfMemory: outOfMemoryOf(run, conclusions),
    processes: peaks.processes,
    peakBytes: processes.peakBytes,
    bottleneck: processes.bottleneck,
    devices: devices.devices,
    compilations: devices.compilations,
    census: censusOf(run),
    largestHolders: largestHoldersOf(run),
    notes: [
      ...run.notes,
      ...(main ? harmlessGrowthNotes(main, isFragmented) : []),
      ...peaks.notes,
      ...processes.notes,
      ...devices.notes,
    ],
    run: factsOf(run, lead),
    ...(run.notebook && {
      notebook: {
        cells: summariseCells(run),
        inspectedAt: kernelOf(run)?.inspections.at(-1)?.time ?? null,
        supersededLeaks: superseded
          .sort((a, b) => a.rises[0].stretch.last - b.rises[0].stretch.last)
          .flatMap(({ finding }) => (finding.trend === "leak" ? finding : [])),
      },
    }),
  };
  return { report, growth, spans: withCellRuns(spans, phases, run), processes, devices, peaks };
}

/** The program said that it ended, and no signal ended it. A process that replaced itself goes on under its pid. */
function hasEnded({ processes, exit }: Run): boolean {
  const [first] = processes;
  const main = processes.findLast(({ pid, host }) => pid === first?.pid && host === first.host);
  return main?.endTime != null && (exit?.signal ?? null) === null;
}

function factsOf(run: Run, lead: RecordedProcess | undefined): RunFacts {
  const [main] = run.processes;
  const lastSample = run.processes.reduce((latest, { samples }) => Math.max(latest, samples.at(-1)?.time ?? 0), 0);
  const merged = (key: "packages" | "settings") =>
    Object.assign({}, ...run.processes.map((process) => process[key]).reverse());
  return {
    startedAt: run.startedAt,
    seconds: Math.max(0, lastSample - (main?.startTime ?? 0) - (main?.samples.at(-1)?.paused ?? 0)),
    recordedBy: run.recordedBy,
    label: run.label,
    command: run.command,
    exit: run.exit,
    python: lead?.python ?? null,
    packages: merged("packages"),
    settings: merged("settings"),
    userFiles: [...run.files.values()].filter(({ isUser }) => isUser),
  };
}
