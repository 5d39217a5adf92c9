// Each process's memory and the tree's, with shared pages counted once and Leakline's own left out.

import type { UsagePoint } from "../model/usage";
import { OwnMemory } from "./own-memory";
import { firstIndexWhere, type Track } from "./tracks";

export interface MemoryPoint {
  time: number;
  resident: number;
  /** PSS where it was read or can be carried over from a near reading; else resident memory. */
  bytes: number;
  /** What the process adds to the tree: with no PSS, a fork's inherited pages are left to its parent. */
  counted: number;
}

export interface TreeMemory {
  seriesOf(track: Track): MemoryPoint[];
  peakOf(track: Track): number;
  treePeak: number;
  /** The sum of resident memory at the moment of `treePeak`, which is what `top` would add up to. */
  residentAtPeak: number;
}

type Reading = Pick<UsagePoint, "time" | "resident" | "peak" | "proportional">;

export function memoryOf(tracks: Track[]): TreeMemory {
  const isAlone = aloneAt(tracks);
  const measured = new Map(tracks.map((track) => [track, measure(track, isAlone)]));
  const atPeak = peakOfSum([...measured.values()].map(({ series }) => series));
  // A spike between two readings shows only in a process's own high-water mark.
  const treePeak = [...measured.values()].reduce((most, { peak }) => Math.max(most, peak), atPeak.counted);
  return {
    seriesOf: (track) => measured.get(track)?.series ?? [],
    peakOf: (track) => measured.get(track)?.peak ?? 0,
    treePeak,
    residentAtPeak: atPeak.resident,
  };
}

/** The helper's own samples, for a process too brief to be seen from outside, or where nothing watched. */
export function sampledReadings({ recorded }: Track): Reading[] {
  return (recorded?.samples ?? []).flatMap(({ time, resident }) =>
    resident ? { time, resident: resident.total, peak: null, proportional: null } : [],
  );
}

function measure(track: Track, isAlone: (time: number) => boolean): { series: MemoryPoint[]; peak: number } {
  const readings: Reading[] = track.points.length > 0 ? track.points : sampledReadings(track);
  const own = new OwnMemory(track);
  const firstShared = readings.find((reading) => reading.proportional !== null);
  const inherited = !firstShared && track.recorded?.forked ? (readings[0]?.resident ?? 0) : 0;
  let shared = firstShared ? firstShared.resident - (firstShared.proportional ?? 0) : 0;
  let discount = 0;
  let highWater = 0;
  let peak = 0;
  const series = readings.map(({ time, resident, proportional, peak: mark }, index) => {
    if (proportional !== null) shared = resident - proportional;
    discount = proportional === null && isAlone(time) ? 0 : shared;
    const bytes = Math.max(0, own.without(resident, time) - discount);
    // A mark that was set before this interval had another share of pages in common.
    const isSpike = mark !== null && mark > highWater && !own.walksBetween(readings[index - 1]?.time ?? 0, time);
    highWater = Math.max(highWater, mark ?? resident);
    peak = Math.max(peak, bytes, isSpike ? own.without(mark, time) - discount : 0);
    return { time, resident, bytes, counted: Math.max(0, bytes - inherited) };
  });
  // The last moments of a process fall after the last reading from outside.
  const samples = track.recorded?.samples ?? [];
  const watchedUntil = series.at(-1)?.time ?? 0;
  for (const { resident } of samples.slice(firstIndexWhere(samples, (sample) => sample.time > watchedUntil))) {
    peak = Math.max(peak, (resident ? resident.total - resident.own : 0) - discount);
  }
  return { series, peak };
}

function aloneAt(tracks: Track[]): (time: number) => boolean {
  const starts = Float64Array.from(tracks, (track) => track.startTime).sort();
  const ends = Float64Array.from(tracks, (track) => track.endTime).sort();
  return (time) => firstIndexWhere(starts, (start) => start > time) - firstIndexWhere(ends, (end) => end >= time) <= 1;
}

/** Each process counts from its first reading to its last. Readings of one moment apply together. */
function peakOfSum(all: MemoryPoint[][]): { counted: number; resident: number } {
  const changes = all.flatMap((series) =>
    series.map((point, index) => ({ point, before: series[index - 1], isLast: index === series.length - 1 })),
  );
  changes.sort((one, other) => one.point.time - other.point.time);
  const total = { counted: 0, resident: 0 };
  let peak = { ...total };
  let leaving: MemoryPoint[] = [];
  const add = (point: MemoryPoint | undefined, sign: number) => {
    total.counted += sign * (point?.counted ?? 0);
    total.resident += sign * (point?.resident ?? 0);
  };
  for (const [index, { point, before, isLast }] of changes.entries()) {
    add(point, 1);
    add(before, -1);
    if (isLast) leaving.push(point);
    if (changes[index + 1]?.point.time === point.time) continue;
    if (total.counted > peak.counted) peak = { ...total };
    for (const last of leaving) add(last, -1);
    leaving = [];
  }
  return peak;
}
