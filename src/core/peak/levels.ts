// How much traced main memory a process held over time, and on which stacks.
import { hasSeparateDeviceMemory } from "../devices/placement";
import { memoryOfKey, stackOfKey } from "../model/change-log";
import type { Peak, StackBytes } from "../model/peak";
import { MEMORY_KINDS, type RecordedProcess, type Run } from "../model/run";
import { withFrames } from "./stacks";

/** The tracer's mark lags a little. A snapshot further above it has memory that only snapshots see. */
const MARK_TOLERANCE = 1.05;

export interface Level {
  time: number;
  bytes: number;
  method: Peak["method"];
  stacks(): StackBytes[];
}

export interface Levels {
  /** In order of time. Each holds until the next. */
  all: Level[];
  highest: Level;
}

/** Null where nothing was recorded, and for an import, which may give changes rather than totals. */
export function levelsOf(run: Run, process: RecordedProcess): Levels | null {
  const snapshots = process.samples[0]?.busy === null ? [] : snapshotLevels(run, process);
  const highest = snapshots.reduce((most, level) => (most && most.bytes >= level.bytes ? most : level), snapshots[0]);
  const mark = process.highWater;
  if (!mark || (highest && highest.bytes > MARK_TOLERANCE * mark.bytes)) {
    return highest ? { all: snapshots, highest } : null;
  }
  const stacks = () =>
    mark.stacks.map(({ frames, bytes }) => ({
      frames: frames.map((frame) => ({ ...frame, isUser: run.files.get(frame.file)?.isUser ?? frame.isUser })),
      bytes,
    }));
  const peak: Level = { time: mark.time, bytes: mark.bytes, method: "high-water-mark", stacks };
  const below = snapshots.map((level) => (level.bytes >= peak.bytes ? { ...peak, time: level.time } : level));
  const before = below.findLast(({ time }) => time < mark.time) ?? { ...peak, bytes: 0, stacks: () => [] };
  const fallen = mark.until === null ? [] : [{ ...before, time: mark.until }];
  return { all: [peak, ...fallen, ...below].sort((one, other) => one.time - other.time), highest: peak };
}

function snapshotLevels(run: Run, process: RecordedProcess): Level[] {
  const { changes, samples } = process;
  const isElsewhere = hasSeparateDeviceMemory(process);
  const counts = changes.keys.map((key) => !isElsewhere || MEMORY_KINDS[memoryOfKey(key)] !== "device");
  function addChanges(after: number, last: number, add: (slot: number, bytes: number) => void): void {
    for (let at = changes.endOf(after), end = changes.endOf(last); at < end; at++) {
      const slot = changes.slots[at] as number;
      if (counts[slot]) add(slot, changes.bytes[at] as number);
    }
  }
  function stacksAt(sample: number): StackBytes[] {
    const live = new Float64Array(changes.keys.length);
    addChanges(-1, sample, (slot, bytes) => (live[slot] = (live[slot] as number) + bytes));
    const held = changes.keys.map((key, slot) => ({ stack: stackOfKey(key), bytes: live[slot] as number }));
    return withFrames(
      run,
      held.filter(({ bytes }) => bytes > 0),
    );
  }
  let total = 0;
  return samples.map(({ time }, index) => {
    addChanges(index - 1, index, (_, bytes) => (total += bytes));
    return { time, bytes: total, method: "highest-snapshot", stacks: () => stacksAt(index) };
  });
}

/** Each process's level at the moment when their sum was highest. */
export function highestTogether(lives: { levels: Levels; endTime: number }[]): Level[] {
  const steps = lives.flatMap(({ levels: { all }, endTime }) => [
    ...all.map(({ time, bytes }, at) => ({ time, change: bytes - (all[at - 1]?.bytes ?? 0) })),
    { time: Math.max(endTime, all.at(-1)?.time ?? 0), change: -(all.at(-1)?.bytes ?? 0) },
  ]);
  let [total, most, moment] = [0, 0, 0];
  for (const { time, change } of steps.sort((one, other) => one.time - other.time)) {
    total += change;
    if (total > most) [most, moment] = [total, time];
  }
  return lives.flatMap(({ levels: { all }, endTime }) => {
    if (Math.max(endTime, all.at(-1)?.time ?? 0) < moment) return [];
    const level = all.find(({ time }) => time === moment) ?? all.findLast(({ time }) => time < moment);
    return level ? [{ ...level, time: moment }] : [];
  });
}
