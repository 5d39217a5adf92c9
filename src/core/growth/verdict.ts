import type { Finding, Growth, OutOfMemory, Verdict } from "../model/report";
import type { Run, Sample } from "../model/run";
import { sum } from "../statistics";
import { formatCount, formatDuration, formatQuantity, formatRate, formatSite } from "../wording/units";
import type { Conclusion } from "./conclusion";
import { sumGrowth } from "./growth";
import { FEWEST_ITERATIONS, FEWEST_SECONDS, isImported, type Observation } from "./observation";
import { NOTABLE_BYTES } from "./process-trends";
import { usesAccelerator } from "./untraced";

export function judge(
  conclusions: Conclusion[],
  leading: Observation | undefined,
  observations: Observation[],
): { verdict: Verdict; summary: string } {
  const leaks = conclusions.map(({ finding }) => finding).filter(({ trend }) => trend === "leak");
  if (leaks.length > 0) return { verdict: "leak", summary: describeLeaks(leaks) };
  if (!leading?.isLongEnough) return { verdict: "inconclusive", summary: describeShortRun(leading) };

  const undecided = conclusions.find(({ isUndecided }) => isUndecided);
  if (undecided) {
    const how = undecided.trends[0]?.shape === "late" ? "began only near the end" : "is not steady but has not stopped";
    const summary = `Growth ${placeOf(undecided.finding)} ${how}; a run three times as long should settle whether it is a leak.`;
    return { verdict: "inconclusive", summary };
  }
  const unjudged = observations.find((observation) => grewUnjudged(observation, leading));
  if (unjudged) {
    const summary = `Process ${unjudged.process.pid} grew, but has too few snapshots for a verdict; a run three times as long should settle it.`;
    return { verdict: "inconclusive", summary };
  }
  const grewHarmlessly = conclusions.some(({ finding }) => finding.trend === "bounded" || finding.trend === "garbage");
  const what = grewHarmlessly ? "what grew is bounded or gets freed" : "nothing keeps growing";
  return { verdict: "no-leak", summary: `No leak in ${lengthOf(leading)}: ${what}.` };
}

/** A worker that lived for most of the run and was still growing in its second half. */
function grewUnjudged({ process: { samples, changes }, isLongEnough }: Observation, leading: Observation): boolean {
  const lifeOf = (of: Sample[]) => (of.at(-1)?.time ?? 0) - (of[0]?.time ?? 0);
  if (isLongEnough || samples.length < 3 || lifeOf(samples) < lifeOf(leading.process.samples) / 2) return false;
  return changes.growth(Math.floor(samples.length / 2), samples.length - 1) >= 4 * NOTABLE_BYTES;
}

function placeOf({ userSite, sites, traced }: Finding): string {
  const site = userSite ?? sites[0];
  if (site) return `at ${formatSite(site)}`;
  return traced ? "on threads that run no Python code" : "in native memory that could not be traced to a line";
}

function describeLeaks(leaks: Finding[]): string {
  const [fastest] = leaks as [Finding];
  const rate = formatRate(sumGrowth(leaks)).slice(1);
  const isOnePlace = leaks.every((leak) => placeOf(leak) === placeOf(fastest));
  return `Memory leaks by ${rate}${isOnePlace ? " " : ", the most "}${placeOf(fastest)}.`;
}

function lengthOf({ unit, xs, loop }: Observation): string {
  if (unit === "snapshot") return formatQuantity(xs.length, "snapshot");
  return unit === "iteration"
    ? formatQuantity(loop?.iterations ?? xs.at(-1) ?? 0, "iteration")
    : formatDuration(xs.at(-1) ?? 0);
}

function describeShortRun(observation: Observation | undefined): string {
  if (observation && isImported(observation.process))
    return `${formatQuantity(observation.points.length, "snapshot")} cannot show a trend; three or more would settle it.`;
  if (!observation || observation.points.length === 0)
    return "Nothing has been recorded, so there is no verdict; let the program run for a few seconds.";
  const { loop, points } = observation;
  if (!loop) {
    return `The run is too short to tell; let it work for at least ${formatCount(3 * FEWEST_SECONDS)} seconds after its start-up, or repeat the suspect code in a loop.`;
  }
  if (loop.iterations >= 2 * FEWEST_ITERATIONS) {
    return `${formatSite(loop.loop)} ended after only ${formatQuantity(points.length, "snapshot")}, too few to tell; let it run longer, or use the tracer engine, whose snapshots are quick.`;
  }
  const wanted = Math.max(2 * FEWEST_ITERATIONS, 3 * loop.iterations);
  return `${formatQuantity(loop.iterations, "iteration")} of ${formatSite(loop.loop)} are too few to tell; run at least ${formatCount(wanted)}.`;
}

/** When the host of the fastest leak runs out of memory, if all goes on as measured. */
export function outOfMemoryOf(run: Run, conclusions: Conclusion[]): OutOfMemory | null {
  const leaks = conclusions.filter(({ finding }) => finding.trend === "leak" && !isOnAccelerator(finding, run));
  const process = leaks[0]?.trends[0]?.observation.process;
  if (!process) return null;
  const onHost = run.processes.filter(({ host }) => host === process.host);
  const limit = onHost[0]?.memoryLimit;
  if (!limit) return null;

  const end = process.samples.at(-1)?.time ?? 0;
  const taken = onHost.map(({ samples, endTime }) => {
    const residents = samples.flatMap(({ resident }) =>
      resident ? [(resident.anonymous ?? resident.total) - resident.own] : [],
    );
    const hasEnded = (endTime ?? samples.at(-1)?.time ?? 0) < 0.9 * end;
    return hasEnded ? 0 : residents.reduce((most, bytes) => Math.max(most, bytes - (residents[0] ?? 0)), 0);
  });
  const room = Math.max(0, limit.bytes - limit.usedBytes - sum(taken));
  const hostShare = ({ finding, trends }: Conclusion): Growth[] =>
    trends.every(({ observation }) => observation.process.host === process.host)
      ? [finding]
      : trends.filter(({ observation }) => observation.process.host === process.host).map(({ growth }) => growth);
  const { bytesPerSecond, bytesPerIteration } = sumGrowth(leaks.flatMap(hostShare));
  return {
    limitBytes: limit.bytes,
    source: limit.source,
    seconds: bytesPerSecond ? room / bytesPerSecond : null,
    iterations: bytesPerIteration ? Math.floor(room / bytesPerIteration) : null,
  };
}

function isOnAccelerator(finding: Finding, run: Run): boolean {
  return (
    finding.memory === "device" &&
    run.processes.some((process) => process.pid === finding.pid && usesAccelerator(process))
  );
}
