// Sums the processes' samples into the few hundred points that the panel draws.
import { hasSeparateDeviceMemory } from "../devices/placement";
import { groupBy } from "../group-by";
import type { Cause } from "../growth/causes";
import type { Conclusion } from "../growth/folding";
import type { Ledger } from "../growth/ledger";
import type { GrowthOverview } from "../growth/overview";
import { hasClock, type Stretch, secondsBetween, timeOf } from "../growth/stretches";
import { stackOfKey } from "../model/change-log";
import type { LineSeries, ResidentParts, Timeline } from "../model/charts";
import type { MemoryKind, RecordedProcess, Resident, Run } from "../model/run";
import { lowerBound, sum, thin } from "../statistics";

const MOST_POINTS = 400;
const MOST_LINES = 150;
/** Adding it makes a search for a time find the samples at that very time too. */
const INSTANT = 1e-7;

interface Part {
  process: RecordedProcess;
  ledger: Ledger;
}

export class TimelineBuilder {
  private readonly times: number[];
  /** For each process, its last sample at each time, until it is gone. */
  private readonly points: Map<RecordedProcess, number[]>;
  private readonly causes: (Part & { cause: Cause })[];

  constructor(
    private readonly run: Run,
    private readonly growth: GrowthOverview,
  ) {
    const { main, ledgers } = growth;
    const timed = hasClock(run);
    this.times = thin(timed && main ? timesOf(run, main) : [...(main?.process.samples.keys() ?? [])], MOST_POINTS);
    const pointsOf = ({ samples, endTime }: RecordedProcess) => {
      const own = samples.map(({ time }, index) => (timed ? time : index));
      // A killed worker does not say that it ended, so a silence of several intervals counts as its end.
      const [last = 0, beforeLast = 0] = [own.at(-1), own.at(-2)];
      const end = (timed ? endTime : null) ?? last + Math.max(2, 4 * (last - beforeLast));
      return this.times.filter((time) => time < end + INSTANT).map((time) => lowerBound(own, time + INSTANT) - 1);
    };
    this.points = new Map(run.processes.map((process) => [process, pointsOf(process)]));
    this.causes = [...ledgers].flatMap(([process, own]) =>
      [...own].map(([cause, ledger]) => ({ process, cause, ledger })),
    );
  }

  timeline(): Timeline {
    const bytesOf = (kind: MemoryKind) => this.total(this.causes.filter(({ cause }) => cause.memory === kind));
    const traced = { python: bytesOf("python"), native: bytesOf("native"), device: bytesOf("device") };
    const { main } = this.growth;
    const timed = hasClock(this.run);
    const countAt = (at: number) => (timed ? main?.iterationsAt(at) : main?.xs[lowerBound(main.points, at + 1) - 1]);
    return {
      timed,
      times: this.times,
      iterations: main?.phase ? this.times.map((time) => Math.round(countAt(time) ?? 0)) : null,
      traced,
      resident: this.residentParts(traced),
    };
  }

  curveOf(rises: Conclusion["rises"] | undefined): number[] {
    const parts = (rises ?? []).map(({ stretch: { process }, ledger }) => ({ process, ledger }));
    return this.total(parts);
  }

  /** The lines whose memory moves most. */
  lines(): LineSeries[] {
    const { stacks } = this.run;
    const largestOf = (causes: typeof this.causes) => {
      const parts = causes.flatMap(({ process, cause, ledger }) =>
        Array.from(
          ledger.split((key) => stacks.lineOf(stackOfKey(key))),
          ([line, own]) => ({ process, cause, line, ledger: own }),
        ),
      );
      return groupBy(parts, ({ line }) => line)
        .map((same) => ({ same, movement: sum(same.map(({ ledger }) => ledger.movement())) }))
        .sort((a, b) => b.movement - a.movement)
        .slice(0, MOST_LINES);
    };
    // Cause by cause, so that a long run's many lines need not all be held at once.
    return groupBy(this.causes, ({ cause }) => cause.id)
      .flatMap(largestOf)
      .filter(({ movement }) => movement > 0)
      .sort((a, b) => b.movement - a.movement)
      .slice(0, MOST_LINES)
      .map(({ same }) => {
        const [{ line, cause }] = same;
        const totals = { bytes: this.total(same), blocks: this.total(same, "blocks") };
        return { site: stacks.frames[line] ?? null, userSite: cause.userSite, memory: cause.memory, ...totals };
      });
  }

  /** At each time, over the processes then alive. */
  private total(parts: Part[], measure: "bytes" | "blocks" = "bytes"): number[] {
    const sums = this.zeros();
    for (const { process, ledger } of parts) {
      for (const [at, level] of ledger.levels(measure, this.points.get(process) ?? []).entries())
        (sums[at] as number) += level;
    }
    return sums;
  }

  private zeros(): number[] {
    return this.times.map(() => 0);
  }

  /** Null when no process has the figure. A sample that lacks it repeats the one before. */
  private residentSum(figure: (resident: Resident, process: RecordedProcess) => number | null): number[] | null {
    let sums: number[] | null = null;
    for (const [process, points] of this.points) {
      let latest = 0;
      for (let at = 0; at < points.length; at++) {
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
    const onCpu = processes.some(hasSeparateDeviceMemory) ? this.zeros() : traced.device;
    const nativeInUse = traced.native.map((bytes, at) => bytes + (onCpu[at] as number));

    const mappedFiles = takeIfKnown(this.residentSum(gained("file")));
    const own = take(this.residentSum(gained("own")) ?? this.zeros());
    const python = take(traced.python);
    const native = processes.some(({ tracesNative }) => tracesNative) ? take(nativeInUse) : null;
    const allocatorKept = takeIfKnown(this.residentSum(gained("allocatorKept")));
    return { total, python, native, allocatorKept, mappedFiles, own, rest };
  }
}

/** Inside the main phase only its boundaries, where temporaries are gone; and not the brief tear-down after it. */
function timesOf(run: Run, main: Stretch): number[] {
  const { process, phase, first, last, points } = main;
  const { samples } = process;
  // Other cells run between one cell's runs, and after them.
  if (run.notebook) return [...new Set(samples.map(({ time }) => time))];
  const [judged, isCounted] = [new Set(points), phase !== null && main.isLongEnough];
  const isShown = (index: number) =>
    !isCounted || index < first || index > last || judged.has(index) || samples[index]?.at === phase?.id;
  const [start, end] = [timeOf(process, 0), timeOf(process, samples.length - 1)];
  const outside = run.processes.flatMap((other) => other.samples.filter(({ time }) => time < start || time > end));
  const times = [...new Set([...samples.filter((_, index) => isShown(index)), ...outside].map(({ time }) => time))];
  const afterwards = secondsBetween(process, last, samples.length - 1);
  const isBrief = main.isLongEnough && afterwards < Math.max(0.3, 0.1 * secondsBetween(process, 0, last));
  const goesOnElsewhere = times.some((time) => time > end + 1);
  return times.filter((time) => !isBrief || goesOnElsewhere || time <= timeOf(process, last)).sort((a, b) => a - b);
}
