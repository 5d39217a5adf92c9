// While workers live, one side is busy and the other waits for it. Waiting for a core counts as busy:
// on a loaded machine a saturated worker may be on a core for a fifth of the time.

import type { Stage } from "../model/processes";
import { sum } from "../statistics";
import { describeBottleneck, STAGE_NAMES } from "../wording/processes";
import { activityBetween } from "./activity";
import { firstIndexWhere, overlapsAny, type Stretch, type Track, walksOf } from "./tracks";

/** multiprocessing's own helpers, which idle from before the first worker until the end. */
const SERVICE = /resource.?tracker|fork.?server$/i;
const SHORTEST_WORKER_SECONDS = 0.25;
/** Workers that live for less of the run than this are not what it spends its time on. */
const LEAST_SHARE_OF_RUN = 0.02;
const SLICES = 100;
/** The bottleneck is busy for at least this share of the time, and this many times as much as the other side. */
const BUSY = 0.5;
const MARGIN = 1.25;
const SHORT_OF_CORES = 0.25;

export interface Bottleneck {
  bottleneck: "main" | "workers" | null;
  note: string | null;
  stages: Stage[];
}

export function findBottleneck([main, ...others]: Track[]): Bottleneck {
  const workers = others.filter((track) => track.host === main?.host && isWorker(track));
  const stretches = union(workers);
  const seconds = sum(stretches.map(lengthOf));
  if (!main || seconds === 0 || seconds < lengthOf(main) * LEAST_SHARE_OF_RUN) {
    return { bottleneck: null, note: null, stages: [] };
  }
  const stages = stagesOf(main, stretches);
  const slices = stretches.flatMap((stretch) => slice(stretch, Math.ceil((SLICES * lengthOf(stretch)) / seconds)));
  const judged = withoutWalks(slices, [main, ...workers]);
  const [ofMain, ofWorkers] = [busiest([main], judged), busiest(workers, judged)];
  if (!ofMain || !ofWorkers) return { bottleneck: null, note: null, stages };

  const leads = (one: number, other: number) => one >= BUSY && one >= other * MARGIN;
  const bottleneck = leads(ofMain.busy, ofWorkers.busy)
    ? "main"
    : leads(ofWorkers.busy, ofMain.busy)
      ? "workers"
      : null;
  const startUp = (stretches[0] as Stretch).startTime - main.startTime;
  const note = describeBottleneck(bottleneck, {
    seconds,
    mainBusy: ofMain.busy,
    workerBusy: ofWorkers.busy,
    shortOfCores: ofWorkers.waiting >= SHORT_OF_CORES ? ofWorkers.waiting : null,
    longerStartUp: startUp > seconds ? startUp : null,
  });
  return { bottleneck, note, stages };
}

/** A compiler or a shell command is no worker, however busy. */
function isWorker(track: Track): boolean {
  const isPython = track.recorded !== null || /^python/i.test(track.name);
  return isPython && track.parent !== null && !SERVICE.test(track.name) && lengthOf(track) >= SHORTEST_WORKER_SECONDS;
}

/** A process whose heap we walk is busy, and the others wait for it. That is left out, if enough time remains. */
function withoutWalks(slices: Stretch[], tracks: Track[]): Stretch[] {
  const walks = union(tracks.flatMap(walksOf).sort((one, other) => one.startTime - other.startTime));
  const clear = slices.filter((part) => !overlapsAny(walks, part));
  return clear.length >= slices.length / 4 ? clear : slices;
}

/** The mean, over the slices, of whichever process was busiest in each. Null with no readings. */
function busiest(tracks: Track[], slices: Stretch[]): { busy: number; waiting: number } | null {
  const best = new Map<Stretch, { busy: number; waiting: number }>();
  for (const track of tracks) {
    for (let index = firstIndexWhere(slices, (part) => part.endTime > track.startTime); ; index++) {
      const part = slices[index];
      if (!part || part.startTime >= track.endTime) break;
      const activity = activityBetween(track, part.startTime, part.endTime);
      if (!activity) continue;
      const waiting = activity.waiting ?? 0;
      const busy = activity.running + waiting;
      if (busy >= (best.get(part)?.busy ?? 0)) best.set(part, { busy, waiting });
    }
  }
  const seconds = sum([...best.keys()].map(lengthOf));
  const mean = (figure: "busy" | "waiting") =>
    sum([...best].map(([part, shares]) => shares[figure] * lengthOf(part))) / seconds;
  return seconds > 0 ? { busy: mean("busy"), waiting: mean("waiting") } : null;
}

function stagesOf(main: Track, stretches: Stretch[]): Stage[] {
  const first = stretches[0]?.startTime ?? main.startTime;
  const last = stretches.at(-1)?.endTime ?? main.endTime;
  return [
    { name: STAGE_NAMES.before, startTime: main.startTime, endTime: first },
    { name: STAGE_NAMES.during, startTime: first, endTime: last },
    { name: STAGE_NAMES.after, startTime: last, endTime: main.endTime },
  ].filter((stage) => lengthOf(stage) > 0);
}

/** Of stretches in order of their start. */
function union(stretches: Stretch[]): Stretch[] {
  const joined: Stretch[] = [];
  for (const { startTime, endTime } of stretches) {
    const last = joined.at(-1);
    if (last && startTime <= last.endTime) last.endTime = Math.max(last.endTime, endTime);
    else joined.push({ startTime, endTime });
  }
  return joined;
}

function slice(stretch: Stretch, count: number): Stretch[] {
  const at = (index: number) => stretch.startTime + (lengthOf(stretch) * index) / count;
  return Array.from({ length: count }, (_, index) => ({ startTime: at(index), endTime: at(index + 1) }));
}

function lengthOf({ startTime, endTime }: Stretch): number {
  return endTime - startTime;
}
