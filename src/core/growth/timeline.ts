// Sums the processes' samples into the few hundred points that the panel draws.

import { groupBy } from "../group-by";
import { stackOfKey } from "../model/change-log";
import type { LineSeries, ResidentParts, Timeline } from "../model/charts";
import type { MemoryKind, RecordedProcess, Resident, Run } from "../model/run";
import { lowerBound, sum, thin } from "../statistics";
import { Accumulator, memoryKindOf, type Totals } from "./accumulate";
import type { Causes } from "./causes";
import { hasClock, type Observation } from "./observation";
import { programTime } from "./program-time";
import { usesAccelerator } from "./untraced";

const MAX_POINTS = 400;
const MAX_LINES = 150;

export class TimelineBuilder {
  readonly times: number[];
  /** For each process, its last sample at each time, and the first point at which it is gone. */
  private readonly alignments: { process: RecordedProcess; points: number[]; gone: number }[];

  constructor(
    private readonly run: Run,
    private readonly leading: Observation | undefined,
  ) {
    const timed = hasClock(run);
    this.times = thin(timed ? timesOf(run, leading) : [...(leading?.process.samples.keys() ?? [])], MAX_POINTS);
    this.alignments = run.processes.map((process) => {
      const own = process.samples.map(({ time }, index) => (timed ? time : index));
      const points = this.times.map((time) => lowerBound(own, time + 1e-7) - 1);
      // A killed worker does not say that it ended, so a silence of several intervals counts as its end.
      const [last = 0, beforeLast = 0] = [own.at(-1), own.at(-2)];
      const end = (timed ? process.endTime : null) ?? last + Math.max(2, 4 * (last - beforeLast));
      return { process, points, gone: lowerBound(this.times, end + 1e-7) };
    });
  }

  /** Totals by row at each time, over the processes then alive. */
  rows<Row>(rowOf: (key: number, process: RecordedProcess) => Row | null): Map<Row, Totals> {
    const sums = new Accumulator<Row>(this.times.length);
    for (const { process, points, gone } of this.alignments) {
      sums.add(process.changes, points.slice(0, gone), (key) => rowOf(key, process));
    }
    return sums.totals();
  }

  timeline(): Timeline {
    const byKind = this.rows(memoryKindOf);
    const bytesOf = (kind: MemoryKind) => byKind.get(kind)?.bytes ?? this.zeros();
    const traced = { python: bytesOf("python"), native: bytesOf("native"), device: bytesOf("device") };
    const { leading } = this;
    return {
      timed: hasClock(this.run),
      times: this.times,
      iterations: leading?.loop ? this.times.map((time) => Math.round(leading.iterationsAt(time) ?? 0)) : null,
      traced,
      resident: this.residentParts(traced),
    };
  }

  /** The lines whose memory moves most. */
  lines(causes: Causes): LineSeries[] {
    const { stacks, processes } = this.run;
    const movements = new Float64Array(stacks.size * 4);
    const keys: number[] = [];
    for (const { changes, samples } of processes) {
      for (let at = 0, end = changes.endOf(samples.length); at < end; at++) {
        const key = changes.keys[changes.slots[at] as number] as number;
        const movement = Math.abs(changes.bytes[at] as number);
        if (movement > 0 && movements[key] === 0) keys.push(key);
        (movements[key] as number) += movement;
      }
    }
    const lines = groupBy(keys, (key) => causes.of(key))
      .flatMap((ofCause) => groupBy(ofCause, (key) => stacks.lineOf(stackOfKey(key))))
      .map((ofLine) => ({ keys: ofLine, movement: sum(ofLine.map((key) => movements[key] as number)) }));
    const shown = lines.sort((a, b) => b.movement - a.movement).slice(0, MAX_LINES);
    // A line is known by its first key. Zero is for the lines that are not shown.
    const lineOfKey = new Int32Array(movements.length);
    for (const line of shown) for (const key of line.keys) lineOfKey[key] = (line.keys[0] as number) + 1;
    const rows = this.rows((key) => lineOfKey[key] || null);
    return [...rows].map(([line, totals]) => {
      const key = line - 1;
      const { userSite, memory } = causes.of(key);
      return { site: stacks.innermost(stackOfKey(key)) ?? null, userSite, memory, ...totals };
    });
  }

  private zeros(): number[] {
    return this.times.map(() => 0);
  }

  /** Null when no process has the figure. A sample that lacks it repeats the one before. */
  private residentSum(figure: (resident: Resident, process: RecordedProcess) => number | null): number[] | null {
    let sums: number[] | null = null;
    for (const { process, points, gone } of this.alignments) {
      let latest = 0;
      for (let at = 0; at < gone; at++) {
        const resident = process.samples[points[at] as number]?.resident;
        const value = resident ? figure(resident, process) : null;
        if (value !== null) sums ??= this.zeros();
        latest = value ?? latest;
        if (sums) (sums[at] as number) += latest;
      }
    }
    return sums;
  }

  private residentParts(traced: Timeline["traced"]): ResidentParts | null {
    // A forked worker's pages are mostly its parent's, so only what it has gained since counts.
    const gained = (key: keyof Resident) => (resident: Resident, process: RecordedProcess) => {
      const value = resident[key];
      return value !== null && process.forked ? Math.max(0, value - (process.samples[0]?.resident?.[key] ?? 0)) : value;
    };
    const total = this.residentSum(gained("total"));
    if (!total) return null;
    // Allocated is not always resident, so each part takes no more than is left.
    const rest = [...total];
    const take = (wanted: number[]) =>
      wanted.map((bytes, at) => {
        const taken = Math.max(0, Math.min(bytes, rest[at] as number));
        (rest[at] as number) -= taken;
        return taken;
      });
    const takeIfKnown = (wanted: number[] | null) => wanted && take(wanted);
    const { processes } = this.run;
    const onCpu = processes.some(usesAccelerator) ? this.zeros() : traced.device;
    const nativeInUse = traced.native.map((bytes, at) => bytes + (onCpu[at] as number));

    const mappedFiles = takeIfKnown(this.residentSum(gained("file")));
    const own = take(this.residentSum(gained("own")) ?? this.zeros());
    const python = take(traced.python);
    const native = processes.some(({ tracesNative }) => tracesNative) ? take(nativeInUse) : null;
    const allocatorKept = takeIfKnown(this.residentSum(gained("allocatorKept")));
    return { total, python, native, allocatorKept, mappedFiles, own, rest };
  }
}

/** Inside the loop only its boundaries, where temporaries are gone; and not the brief tear-down after it. */
function timesOf(run: Run, leading: Observation | undefined): number[] {
  if (!leading) return [];
  const { process, loop, points } = leading;
  const usesBoundaries =
    loop !== null && leading.isLongEnough && points.every((index) => process.samples[index]?.at === loop.loop.id);
  const own = process.samples
    .filter(
      ({ at: atLoop }, index) => !usesBoundaries || index < loop.first || index > loop.last || atLoop === loop.loop.id,
    )
    .map(({ time }) => time);
  const [first = 0, last = 0] = [own[0], own.at(-1)];
  const outside = run.processes.flatMap(({ samples }) => samples.filter(({ time }) => time < first || time > last));
  const times = [...new Set([...own, ...outside.map(({ time }) => time)])].sort((a, b) => a - b);

  const observedEnd = process.samples[points.at(-1) ?? -1];
  const final = process.samples.at(-1);
  if (!observedEnd || !final || (times.at(-1) ?? 0) > final.time + 1) return times;
  const isBrief = programTime(final) - programTime(observedEnd) < Math.max(0.3, 0.1 * programTime(observedEnd));
  return isBrief && leading.isLongEnough ? times.filter((time) => time <= observedEnd.time) : times;
}
