import type { Sample } from "../model/run";
import { firstIndexWhere, overlapsAny, type Stretch, type Track, walksOf } from "./tracks";

/** A walk's memory is known from the next sample on. If none comes, a rise after this long is the program's. */
const SETTLING_SECONDS = 2;

/** What Leakline takes inside a process, which a reading from outside cannot tell from the program's memory. */
export class OwnMemory {
  private readonly samples: Sample[];
  private readonly walks: Stretch[];

  constructor(track: Track) {
    this.samples = (track.recorded?.samples ?? []).filter((sample) => sample.resident);
    this.walks = walksOf(track).map(({ startTime, endTime }) => {
      const next = this.samples[this.indexAfter(endTime)];
      const settled = next?.time ?? (track.recorded?.endTime == null ? null : Number.POSITIVE_INFINITY);
      return { startTime, endTime: settled ?? endTime + SETTLING_SECONDS };
    });
  }

  /** A resident size without our tables. The program stands still during a walk, at the size that it had before. */
  without(resident: number, time: number): number {
    const latest = this.samples[this.indexAfter(time) - 1]?.resident;
    if (!latest) return resident;
    return (this.walksBetween(time, time) ? Math.min(resident, latest.total) : resident) - latest.own;
  }

  walksBetween(startTime: number, endTime: number): boolean {
    return overlapsAny(this.walks, { startTime, endTime });
  }

  private indexAfter(time: number): number {
    return firstIndexWhere(this.samples, (sample) => sample.time > time);
  }
}
