/** One number for a stack and a kind of memory, as an index into MEMORY_KINDS. */
export const stackKey = (stack: number, memory: number) => stack * 4 + memory;
export const stackOfKey = (key: number) => key >>> 2;
export const memoryOfKey = (key: number) => key & 3;

/**
 * What each of a process's samples changed. A day's run has millions of changes, which the analysis reads many times,
 * so they lie in columns, and name their stack by a slot that counts from 0 in this process.
 */
export class ChangeLog {
  /** The stack key of each slot. Two slots may have the same. */
  readonly keys: number[] = [];
  slots = new Int32Array(0);
  bytes = new Float64Array(0);
  blocks = new Float64Array(0);
  private length = 0;
  private readonly ends: number[] = [];

  newSlot(stack: number, memory: number): number {
    return this.keys.push(stackKey(stack, memory)) - 1;
  }

  add(slot: number, bytes: number, blocks: number): void {
    if (this.length === this.slots.length) this.grow();
    this.slots[this.length] = slot;
    this.bytes[this.length] = bytes;
    this.blocks[this.length++] = blocks;
  }

  endSample(): void {
    this.ends.push(this.length);
  }

  /** Where a sample's changes end in the columns, and the next one's begin. Sample -1 is before the first. */
  endOf(sample: number): number {
    return sample < 0 ? 0 : (this.ends[sample] ?? this.length);
  }

  /** The bytes gained after one sample, up to and including another, on the stacks that count. */
  growth(after: number, last: number, counts: (stack: number) => unknown = () => true): number {
    let growth = 0;
    for (let at = this.endOf(after), end = this.endOf(last); at < end; at++) {
      if (counts(stackOfKey(this.keys[this.slots[at] as number] as number))) growth += this.bytes[at] as number;
    }
    return growth;
  }

  private grow(): void {
    const capacity = Math.ceil(this.length * 1.5) + 64;
    const moved = <Column extends Int32Array | Float64Array>(from: Column, to: Column) => {
      to.set(from);
      return to;
    };
    this.slots = moved(this.slots, new Int32Array(capacity));
    this.bytes = moved(this.bytes, new Float64Array(capacity));
    this.blocks = moved(this.blocks, new Float64Array(capacity));
  }
}
