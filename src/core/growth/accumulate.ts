import { type ChangeLog, memoryOfKey } from "../model/change-log";
import { MEMORY_KINDS, type MemoryKind } from "../model/run";

export interface Totals {
  bytes: number[];
  blocks: number[];
}

const NONE: ReadonlySet<number> = new Set();
const [UNKNOWN, LEFT_OUT] = [0, -1];

/** Live memory at a series of points, for rows of stacks, summed over the processes that are added. */
export class Accumulator<Row> {
  private readonly starts = new Map<Row, number>();
  /** For each row from its start: the change in bytes and in blocks at each point, and at one past the last. */
  private steps = new Float64Array(0);
  private readonly rowLength: number;

  constructor(private readonly pointCount: number) {
    this.rowLength = 2 * (pointCount + 1);
  }

  /**
   * `points` are ascending indices of the process's samples, -1 being before the first. From the first point that has
   * none, the process is gone. `rowOf` takes a stack key, and gives null to leave it out.
   */
  add(log: ChangeLog, points: readonly number[], rowOf: (key: number) => Row | null, passedOver = NONE): this {
    const { keys, slots, bytes, blocks } = log;
    // Each row's start plus one, so that a new array is all UNKNOWN.
    const startOfSlot = new Int32Array(keys.length);
    const gone = points.length < this.pointCount ? 2 * points.length : -1;
    let { steps } = this;
    let point = 0;
    for (const [from, to] of stretchesOf(log, -1, points.at(-1) ?? -1, passedOver)) {
      for (let at = from, end = log.endOf(points[point] as number); at < to; at++) {
        while (at >= end) end = log.endOf(points[++point] as number);
        const slot = slots[at] as number;
        if (startOfSlot[slot] === UNKNOWN) {
          startOfSlot[slot] = this.startOf(rowOf(keys[slot] as number));
          steps = this.steps;
        }
        const start = startOfSlot[slot] as number;
        if (start === LEFT_OUT) continue;
        addStep(steps, start - 1 + 2 * point, bytes[at] as number, blocks[at] as number);
        if (gone >= 0) addStep(steps, start - 1 + gone, -(bytes[at] as number), -(blocks[at] as number));
      }
    }
    return this;
  }

  totals(): Map<Row, Totals> {
    const runningSum = (first: number) => {
      const sums: number[] = [];
      for (let point = 0, sum = 0; point < this.pointCount; point++) {
        sum += this.steps[first + 2 * point] as number;
        sums.push(sum);
      }
      return sums;
    };
    return new Map([...this.starts].map(([row, at]) => [row, { bytes: runningSum(at), blocks: runningSum(at + 1) }]));
  }

  private startOf(row: Row | null): number {
    if (row === null) return LEFT_OUT;
    const known = this.starts.get(row);
    if (known !== undefined) return known + 1;
    const start = this.starts.size * this.rowLength;
    this.starts.set(row, start);
    if (start === this.steps.length) {
      const larger = new Float64Array(2 * start + this.rowLength);
      larger.set(this.steps);
      this.steps = larger;
    }
    return start + 1;
  }
}

function addStep(steps: Float64Array, at: number, bytes: number, blocks: number): void {
  (steps[at] as number) += bytes;
  (steps[at + 1] as number) += blocks;
}

/** Live memory by row at each of the points of one process. */
export function accumulate<Row>(
  log: ChangeLog,
  points: readonly number[],
  rowOf: (key: number) => Row | null,
  passedOver = NONE,
): Map<Row, Totals> {
  return new Accumulator<Row>(points.length).add(log, points, rowOf, passedOver).totals();
}

export const memoryKindOf = (key: number) => MEMORY_KINDS[memoryOfKey(key)] as MemoryKind;

/** The parts of the columns that hold the samples after `after`, up to and including `last`. */
function stretchesOf(log: ChangeLog, after: number, last: number, passedOver: ReadonlySet<number>): [number, number][] {
  const gaps = [...passedOver].filter((index) => index > after && index <= last).sort((a, b) => a - b);
  return [after, ...gaps].map((before, at) => [log.endOf(before), log.endOf((gaps[at] ?? last + 1) - 1)]);
}

export interface Amount {
  bytes: number;
  blocks: number;
}

/** Gives each stack key's change over the samples after `after`, up to and including `last`, if it has any. */
export function forEachChange(
  log: ChangeLog,
  [after, last]: [number, number],
  passedOver: ReadonlySet<number>,
  visit: (key: number, bytes: number, blocks: number) => void,
): void {
  const totals = new Float64Array(2 * log.keys.length);
  const { keys, slots, bytes, blocks } = log;
  for (const [from, to] of stretchesOf(log, after, last, passedOver)) {
    for (let at = from; at < to; at++)
      addStep(totals, 2 * (slots[at] as number), bytes[at] as number, blocks[at] as number);
  }
  for (let slot = 0; slot < keys.length; slot++) {
    const hasChanged = totals[2 * slot] !== 0 || totals[2 * slot + 1] !== 0;
    if (hasChanged) visit(keys[slot] as number, totals[2 * slot] as number, totals[2 * slot + 1] as number);
  }
}

export function addAmount<Key>(amounts: Map<Key, Amount>, key: Key, bytes: number, blocks: number): void {
  const amount = amounts.get(key);
  if (amount) {
    amount.bytes += bytes;
    amount.blocks += blocks;
  } else amounts.set(key, { bytes, blocks });
}
