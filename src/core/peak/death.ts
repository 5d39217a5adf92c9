// Where a process that died had its memory, and what brought it there.
import { historiesOf } from "../devices/history";
import type { DeathDetails } from "../model/ending";
import type { Finding, Trend } from "../model/report";
import type { RecordedProcess, Run } from "../model/run";
import { type Frame, siteKey } from "../model/stacks";
import { unfinishedCellOf } from "../notebook/cells";
import { median, sum } from "../statistics";
import { exhaustedProcessOf, type Failure, fatalRefusalOf, isMain } from "./crash";
import { type Levels, levelsOf } from "./levels";
import { sitesOf, userFrameOf } from "./sites";
import { withFrames } from "./stacks";

/** A rise is named as the cause from this share of the peak, and this size. */
const CAUSE_SHARE = 0.25;
const SMALLEST_CAUSE = 16 * 1024 ** 2;

export type GrowthFinding = Pick<Finding, "trend" | "bytes" | "pids" | "memory">;

export function deathDetailsOf(
  run: Run,
  dead: RecordedProcess,
  failure: Failure | null,
  findings: GrowthFinding[],
): DeathDetails {
  const { uncaught } = dead.ending;
  const process = exhaustedProcessOf(run, dead);
  const onDevice = uncaught?.exhausted === "device";
  const { device, peakBytes, usual, stacks } = onDevice
    ? deviceMemory(run, process)
    : mainMemory(levelsOf(run, process));
  const sites = sitesOf(stacks, peakBytes);
  const isKill = !uncaught?.exhausted && failure?.signal === "SIGKILL";
  const ownRefusal = isKill || onDevice ? null : fatalRefusalOf(dead, failure);
  const refusal = process === dead ? ownRefusal : process.ending.refusal;
  const failedAt =
    uncaught && process === dead ? run.stacks.userFrame(uncaught.stack) : refusal && userFrameOf(refusal);
  // An earlier cell may hold more than the one that the kernel died in.
  const cell = unfinishedCellOf(run, process);
  const inCell = cell && stacks.filter(({ frames }) => frames.some(({ file }) => file === cell.file));
  const lastCell = cell && inCell && (sitesOf(inCell, peakBytes)[0] ?? { ...cell, function: "<module>", isUser: true });
  const site = failedAt ?? lastCell ?? sites[0];
  const own = findings.filter(({ pids, memory }) => pids.includes(process.pid) && (!onDevice || memory === "device"));
  return {
    pid: process.pid,
    isWorker: !isMain(run, process) && process.rank === null,
    site: site ? plainFrame(site) : null,
    siteBytes: sites.find((each) => site && siteKey(each) === siteKey(site))?.bytes ?? 0,
    peakBytes,
    device,
    refusedBytes: refusal?.bytes ?? null,
    cause: causeOf(own, peakBytes + (refusal?.bytes ?? 0), usual),
    confirmedByCgroup: isKill && run.memoryKills > 0,
  };
}

const plainFrame = ({ file, line, function: name, isUser }: Frame): Frame => ({ file, line, function: name, isUser });

function mainMemory(levels: Levels | null) {
  const snapshots = levels?.all.filter(({ method }) => method === "highest-snapshot") ?? [];
  const usual = median(snapshots.map(({ bytes }) => bytes));
  return { device: null, peakBytes: levels?.highest.bytes ?? 0, usual, stacks: levels?.highest.stacks() ?? [] };
}

/** The fullest device is taken to be the one that ran out. */
function deviceMemory(run: Run, process: RecordedProcess) {
  const accelerators = historiesOf(process).filter(({ name }) => !name.startsWith("cpu"));
  const [fullest] = accelerators.sort((one, other) => other.peakLive - one.peakLive);
  const held = fullest?.arraysAtPeak ?? [];
  const device = fullest?.name ?? "device";
  return {
    device,
    peakBytes: fullest?.peakLive ?? 0,
    usual: median(fullest?.live ?? []),
    stacks: withFrames(run, held),
  };
}

/** Growth lifts the usual level by half of itself, so only what lies above that counts as a spike. */
function causeOf(findings: GrowthFinding[], wanted: number, usual: number): DeathDetails["cause"] {
  const grown = (...trends: Trend[]) =>
    sum(findings.filter(({ trend }) => trends.includes(trend)).map(({ bytes, pids }) => bytes / pids.length));
  const [leak, growth] = [grown("leak"), grown("undecided", "kept")];
  const spike = wanted - usual - (leak + growth) / 2;
  const most = Math.max(leak, growth, spike);
  if (most < Math.max(SMALLEST_CAUSE, CAUSE_SHARE * wanted)) return null;
  return most === leak ? "leak" : most === growth ? "growth" : "spike";
}
