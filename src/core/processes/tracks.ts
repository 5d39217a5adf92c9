// Joins the two views of a process: its helper's records, and the operating system's readings.
import type { RecordedProcess, Run } from "../model/run";
import type { ProcessUsage, UsagePoint } from "../model/usage";

/** A command that was glimpsed once and was this small, such as a step of a shell script, is not worth a row. */
const NEGLIGIBLE_BYTES = 32 * 1024 ** 2;

export interface Stretch {
  startTime: number;
  endTime: number;
}

export interface Track extends Stretch {
  host: string;
  pid: number;
  parentPid: number | null;
  parent: Track | null;
  name: string;
  /** Null for a process with no helper. After an `exec`, the last of its recordings. */
  recorded: RecordedProcess | null;
  /** Readings from outside, in order of time. There may be none. */
  points: UsagePoint[];
}

/** The program first, then by start. */
export function tracksOf(run: Run): Track[] {
  const byPid = new Map<string, Track[]>();
  for (const usage of run.usage) byPid.set(`${usage.pid}@${usage.host}`, livesOf(usage));
  let main: Track | undefined;
  for (const recorded of run.processes) {
    const key = `${recorded.pid}@${recorded.host}`;
    const lives = byPid.get(key) ?? [];
    byPid.set(key, lives);
    const track = attach(recorded, lives);
    main ??= track;
  }

  const tracks = [...byPid.values()].flat().sort((one, other) => one.startTime - other.startTime);
  for (const track of tracks) {
    const parents = byPid.get(`${track.parentPid}@${track.host}`) ?? [];
    track.parent = parents.findLast((parent) => parent.startTime <= track.startTime) ?? parents[0] ?? null;
  }
  // The program may have no helper while a child of it has one.
  if (!main || (main.parent && !main.parent.recorded && main.parent === tracks[0])) main = tracks[0];
  const others = tracks.filter((track) => track !== main && !isNegligible(track));
  return main ? [main, ...others] : [];
}

/** Time on a core never falls, unless the pid has passed to another process. */
function livesOf({ host, pid, parentPid, name, points }: ProcessUsage): Track[] {
  const lives: Track[] = [];
  for (const point of points.toSorted((one, other) => one.time - other.time)) {
    let life = lives.at(-1);
    if (!life || (point.running ?? 0) < (life.points.at(-1)?.running ?? 0)) {
      life = {
        host,
        pid,
        parentPid,
        parent: null,
        name,
        recorded: null,
        points: [],
        startTime: point.time,
        endTime: 0,
      };
      lives.push(life);
    }
    life.points.push(point);
    life.endTime = point.time;
  }
  return lives;
}

function attach(recorded: RecordedProcess, lives: Track[]): Track {
  const { host, pid, parentPid, name, startTime } = recorded;
  const endTime = Math.max(startTime, recorded.endTime ?? 0, recorded.samples.at(-1)?.time ?? 0);
  // A recording that never ended goes on, after an `exec`, in the next one with its pid.
  const isOver = (life: Track) => life.endTime < startTime && life.recorded !== null && life.recorded.endTime !== null;
  const distance = (life: Track) => Math.max(life.startTime - startTime, startTime - life.endTime, 0);
  let track = lives.filter((life) => !isOver(life)).sort((one, other) => distance(one) - distance(other))[0];
  if (!track) {
    track = { host, pid, parentPid, parent: null, name, recorded, points: [], startTime, endTime };
    lives.push(track);
  }
  return Object.assign(track, {
    name,
    recorded,
    parentPid: parentPid ?? track.parentPid,
    startTime: Math.min(track.startTime, startTime),
    endTime: Math.max(track.endTime, endTime),
  });
}

function isNegligible({ recorded, points }: Track): boolean {
  return (
    !recorded &&
    points.length === 1 &&
    points.every((point) => (point.proportional ?? point.resident) < NEGLIGIBLE_BYTES)
  );
}

/** When Leakline walked the process's heap: from the snapshot that precedes each walk. */
export function walksOf({ recorded }: Track): Stretch[] {
  return (recorded?.inspections ?? []).map(({ time }) => {
    const samples = recorded?.samples ?? [];
    const before = samples[firstIndexWhere(samples, (sample) => sample.time > time) - 1];
    return { startTime: before?.time ?? time, endTime: time };
  });
}

/** `stretches` are in order of time. */
export function overlapsAny(stretches: Stretch[], { startTime, endTime }: Stretch): boolean {
  const next = stretches[firstIndexWhere(stretches, (stretch) => stretch.endTime > startTime)];
  return next !== undefined && next.startTime < endTime;
}

/** The index of the first item for which `isPast` holds, where it holds for all that follow. Else the length. */
export function firstIndexWhere<Item>(items: ArrayLike<Item>, isPast: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}
