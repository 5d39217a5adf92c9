// From a recording to its conclusions. Nothing here does I/O, so every front end gives the same answer.

import { describeDevices } from "./devices/overview";
import { type Cause, Causes } from "./growth/causes";
import { earlierLoopNotes } from "./growth/driving-loop";
import { conclude } from "./growth/findings";
import { flameOf } from "./growth/flame";
import { sumGrowth } from "./growth/growth";
import { type Observation, observe } from "./growth/observation";
import { trendsOf } from "./growth/process-trends";
import { TimelineBuilder } from "./growth/timeline";
import { harmlessGrowthNotes, untracedTrend } from "./growth/untraced";
import { judge, outOfMemoryOf } from "./growth/verdict";
import { censusOf } from "./holders/explain";
import { largestHoldersOf } from "./holders/largest";
import type { Analysis } from "./model/charts";
import type { Report, RunFacts } from "./model/report";
import type { Run } from "./model/run";
import { describePeaks, ledByEnding } from "./peak/overview";
import { describeProcesses } from "./processes/lanes";

const MAX_FLAMES = 30;

export function reportOn(run: Run): Report {
  return study(run).report;
}

export function analyse(run: Run): Analysis {
  const { report, leading, causes, conclusions, processes, devices, peaks } = study(run);
  const builder = new TimelineBuilder(run, leading);
  const timeline = builder.timeline();
  const findingOf = new Map(run.processes.map((process) => [process, new Map<Cause, string>()]));
  for (const { finding, trends } of conclusions) {
    for (const { cause, observation } of trends) findingOf.get(observation.process)?.set(cause, finding.id);
  }
  const curves = builder.rows((key, process) => findingOf.get(process)?.get(causes.of(key)) ?? null);
  const untracedCurve = timeline.resident?.rest;
  const curveOf = (id: string, traced: boolean) =>
    (traced ? curves.get(id)?.bytes : untracedCurve) ?? builder.times.map(() => 0);
  const flames = conclusions
    .slice(0, MAX_FLAMES)
    .map(({ finding, trends }) => [finding.id, flameOf(trends, run.stacks)]);
  const charts = {
    timeline,
    findings: Object.fromEntries(report.findings.map(({ id, traced }) => [id, curveOf(id, traced)])),
    lines: builder.lines(causes),
    flames: Object.fromEntries(flames),
    peakFlame: peaks.flame(),
    lanes: processes.lanes,
    stages: processes.stages,
    phases: processes.stages,
    spans: [],
    devices: devices.charts,
    marks: run.marks,
  };
  return { report, charts };
}

function study(run: Run) {
  const observations = observe(run);
  const leading = leadingOf(observations);
  const byProcess = new Map(observations.map((observation) => [observation.process, observation]));
  const causes = new Causes(run.stacks);
  // A brief worker says nothing that the others do not say better.
  const judged = observations.filter((observation) => observation.isLongEnough || observation === leading);
  const trends = judged.flatMap((observation) =>
    [...trendsOf(observation, causes, run.stacks), untracedTrend(observation) ?? []].flat(),
  );
  const processes = describeProcesses(run);
  const devices = describeDevices(run, (process, time) => byProcess.get(process)?.iterationsAt(time) ?? null);
  const conclusions = conclude(run, trends, devices.compilations);
  const findings = conclusions.map(({ finding }) => finding);
  const leaks = findings.filter(({ trend }) => trend === "leak");
  const [main] = run.processes;
  const loop = leading?.loop;
  const isFragmented = conclusions.some(({ fragmentation }) => fragmentation);
  const peaks = describePeaks(run, processes, findings);
  const report: Report = {
    ...ledByEnding(judge(conclusions, leading, observations), peaks.tree),
    ...peaks.tree,
    engine: main?.engine ?? "none",
    engineReason: main?.engineReason ?? null,
    complete: hasEnded(run) && !run.exit?.cancelled && !run.exit?.failure,
    loop: loop ? { file: loop.loop.file, line: loop.loop.line, iterations: loop.iterations } : null,
    phases: [],
    findings,
    leak: leaks.length > 0 ? sumGrowth(leaks) : null,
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
      ...(leading && loop ? earlierLoopNotes(leading.process, loop, run.stacks) : []),
      ...(leading ? harmlessGrowthNotes(leading, isFragmented) : []),
      ...peaks.notes,
      ...processes.notes,
      ...devices.notes,
    ],
    run: factsOf(run),
  };
  return { report, leading, causes, conclusions, processes, devices, peaks };
}

/** The process whose loop the run is told by: the main one, unless it only starts and awaits those that work. */
function leadingOf(observations: Observation[]): Observation | undefined {
  const withLoop = observations.filter(({ loop }) => loop !== null);
  const isLongEnough = (observation: Observation) => observation.isLongEnough;
  return withLoop.find(isLongEnough) ?? withLoop[0] ?? observations.find(isLongEnough) ?? observations[0];
}

/** The program said that it ended, and no signal ended it. A process that replaced itself goes on under its pid. */
function hasEnded({ processes, exit }: Run): boolean {
  const [first] = processes;
  const main = processes.findLast(({ pid, host }) => pid === first?.pid && host === first.host);
  return main?.endTime != null && (exit?.signal ?? null) === null;
}

function factsOf(run: Run): RunFacts {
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
    python: main?.python ?? null,
    packages: merged("packages"),
    settings: merged("settings"),
    userFiles: [...run.files.values()].filter(({ isUser }) => isUser),
  };
}
