import type { RunRecord } from "../../formats/run-file/records";
import type { ProcessEntry, Reading, SharedPages } from "./process-readings";

export type Observation = ProcessEntry & Reading & Partial<SharedPages>;
type UsageRecord = Extract<RunRecord, { type: "usage" }>;

/** Readings are kept a fiftieth of the run's age apart, so ten times the length adds about a hundred of them. */
const AGE_SHARE = 1 / 50;
const LONGEST_GAP_SECONDS = 600;
const NEW_PEAK_FACTOR = 1.05;

/** Chooses the readings worth a record: some at a slowing pace, each process's first and last, and new peaks. */
export class UsageLog {
  /** By pid: the latest reading, and whether it is in the file. */
  private latest = new Map<number, { record: UsageRecord; written: boolean }>();
  private startedAt: number | undefined;
  private dueAt = 0;
  private sharedPagesDueAt = 0;
  private peak = 0;

  constructor(private readonly host: string) {}

  add(time: number, observations: Observation[]): UsageRecord[] {
    this.startedAt ??= time;
    const before = this.latest;
    this.latest = new Map(
      observations.map((seen) => [seen.pid, { record: this.toRecord(time, seen), written: false }]),
    );
    const ended = [...before.values()].filter(({ record }) => !this.latest.has(record.pid));
    const begun = observations.filter(({ pid }) => !before.has(pid));
    // A parent's counters at these moments tell what it did while its workers lived.
    const wanted = new Set([
      ...begun.flatMap(({ pid, parentPid }) => [pid, parentPid]),
      ...ended.map(({ record }) => record.parentPid),
    ]);
    const all = this.isDue(time, observations, begun.length > 0);
    const chosen = [...this.latest.values()].filter(({ record }) => all || wanted.has(record.pid));
    return take([...ended, ...chosen]);
  }

  flush(): UsageRecord[] {
    return take([...this.latest.values()]);
  }

  private isDue(time: number, observations: Observation[], hasNewcomers: boolean): boolean {
    const gap = Math.min((time - (this.startedAt ?? time)) * AGE_SHARE, LONGEST_GAP_SECONDS);
    const total = observations.reduce((sum, seen) => sum + seen.resident, 0);
    // PSS is read less often than the rest, and must not fall between the readings that are kept.
    const sharedPagesDue = time >= this.sharedPagesDueAt && observations.some((seen) => seen.proportional);
    const newPeak = total > this.peak * NEW_PEAK_FACTOR;
    if (time < this.dueAt && !sharedPagesDue && !newPeak) return false;
    this.dueAt = time + gap;
    if (sharedPagesDue) this.sharedPagesDueAt = time + gap;
    else if (newPeak && hasNewcomers) this.sharedPagesDueAt = time;
    this.peak = Math.max(this.peak, total);
    return true;
  }

  private toRecord(t: number, seen: Observation): UsageRecord {
    const { pid, parentPid, name, resident, proportional, unique, running } = seen;
    const peak = seen.peak !== null && seen.peak > resident ? seen.peak : undefined;
    const waiting = seen.waiting === null ? undefined : Math.round(seen.waiting * 1000) / 1000;
    const { host } = this;
    return { type: "usage", t, host, pid, parentPid, name, resident, peak, proportional, unique, running, waiting };
  }
}

function take(readings: { record: UsageRecord; written: boolean }[]): UsageRecord[] {
  const unwritten = readings.filter((reading) => !reading.written);
  for (const reading of unwritten) reading.written = true;
  return unwritten.map((reading) => reading.record);
}
