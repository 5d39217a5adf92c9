import { type ChangeLog, stackOfKey } from "../model/change-log";
import { lowerBound, sum } from "../statistics";

const FEW_CHANGES = 64;

export interface Amount {
  bytes: number;
  blocks: number;
}

/** Some of one process's changes, in order: those of a kind of memory, a cause or a line. Sample -1 is the start. */
export class Ledger {
  private runningSums: Record<keyof Amount, Float64Array> | null = null;

  private constructor(
    private readonly log: ChangeLog,
    private readonly positions: readonly number[],
  ) {}

  /** All the changes of the first `sampleCount` samples, but for those passed over. */
  static of(log: ChangeLog, sampleCount: number, passedOver: ReadonlySet<number> = new Set()): Ledger {
    const positions: number[] = [];
    for (let sample = 0; sample < sampleCount; sample++) {
      if (passedOver.has(sample)) continue;
      for (let at = log.endOf(sample - 1), end = log.endOf(sample); at < end; at++) positions.push(at);
    }
    return new Ledger(log, positions);
  }

  /** `partOf` takes a stack key. */
  split<Part>(partOf: (key: number) => Part): Map<Part, Ledger> {
    const { keys, slots } = this.log;
    const parts = new Map<Part, number[]>();
    for (const at of this.positions) {
      const part = partOf(keys[slots[at] as number] as number);
      const positions = parts.get(part);
      if (positions) positions.push(at);
      else parts.set(part, [at]);
    }
    return new Map([...parts].map(([part, positions]) => [part, new Ledger(this.log, positions)]));
  }

  /** What is live at each of the samples, above what was at the baseline. */
  levels(measure: keyof Amount, samples: readonly number[], baseline = -1): number[] {
    this.runningSums ??= { bytes: this.runningSum("bytes"), blocks: this.runningSum("blocks") };
    const sums = this.runningSums[measure];
    const before = sums[this.countThrough(baseline)] as number;
    return samples.map((sample) => (sums[this.countThrough(sample)] as number) - before);
  }

  gain(after: number, last: number, measure: keyof Amount = "bytes"): number {
    const [from, to] = [this.countThrough(after), this.countThrough(last)];
    // Most lines have a few changes and are asked once, which is not worth a table.
    if (this.runningSums || to < from || this.positions.length > FEW_CHANGES)
      return this.levels(measure, [last], after)[0] as number;
    return sum(this.positions.slice(from, to).map((at) => this.log[measure][at] as number));
  }

  /** All rises and falls together, which no gain can exceed. */
  movement(): number {
    return this.positions.reduce((total, at) => total + Math.abs(this.log.bytes[at] as number), 0);
  }

  gainByStack(after: number, last: number): Map<number, Amount> {
    const { keys, slots, bytes, blocks } = this.log;
    const gains = new Map<number, Amount>();
    for (const at of this.positions.slice(this.countThrough(after), this.countThrough(last))) {
      addAmount(gains, stackOfKey(keys[slots[at] as number] as number), bytes[at] as number, blocks[at] as number);
    }
    return gains;
  }

  private countThrough(sample: number): number {
    return lowerBound(this.positions, this.log.endOf(sample));
  }

  private runningSum(measure: keyof Amount): Float64Array {
    const [column, sums] = [this.log[measure], new Float64Array(this.positions.length + 1)];
    this.positions.forEach((at, index) => {
      sums[index + 1] = (sums[index] as number) + (column[at] as number);
    });
    return sums;
  }
}

export function addAmount<Key>(amounts: Map<Key, Amount>, key: Key, bytes: number, blocks: number): void {
  const amount = amounts.get(key);
  if (amount) {
    amount.bytes += bytes;
    amount.blocks += blocks;
  } else amounts.set(key, { bytes, blocks });
}
