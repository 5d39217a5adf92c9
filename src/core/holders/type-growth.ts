import type { TypeGrowth } from "../model/holder";
import type { Inspection, StackContents } from "../model/inspection";
import { sum } from "../statistics";
import type { Suspect } from "./suspect";
import { fellShort } from "./tally";

const BY_BYTES = 6;
const BY_COUNT = 2;
/** Fewer small objects than this are the last iteration's, not growth. */
const FEWEST = 5;
/** Objects that are less of their stack's memory than this only happen to come from the same line. */
const FAIR_SHARE = 0.1;

/** The largest types, and then the most numerous. Each grows in step with its share of its stack's blocks. */
export function growingTypes(suspect: Suspect, inspection: Inspection): TypeGrowth[] {
  const totals = new Map<string, { count: number; bytes: number; gained: number }>();
  let blocksGained = 0;
  for (const [stack, growth] of suspect.stacks) {
    blocksGained += growth.blocks;
    const contents = inspection.stacks.get(stack);
    if (!contents || growth.bytes <= 0) continue;
    if (!isFairSample(contents, growth.bytes)) continue;
    for (const { type, count, bytes } of contents.types) {
      const total = totals.get(type) ?? { count: 0, bytes: 0, gained: 0 };
      total.count += count;
      total.bytes += bytes;
      total.gained += Math.max(0, growth.blocks) * Math.min(1, count / Math.max(1, contents.blocks));
      totals.set(type, total);
    }
  }
  const { blocksPerIteration } = suspect;
  // A walk that fell short has counted only a part of each type.
  const hasRate = blocksPerIteration !== null && blocksGained > 0 && !fellShort(inspection);
  const rate = hasRate ? blocksPerIteration / blocksGained : null;
  const rows = [...totals]
    .filter(([, { count }]) => count > 0)
    .map(([type, { count, bytes, gained }]) => ({
      type,
      count,
      bytes,
      countPerIteration: rate === null ? null : gained * rate,
    }))
    .sort((a, b) => b.bytes - a.bytes)
    .filter(({ count, bytes }, _, [largest]) => count >= FEWEST || bytes >= (largest?.bytes ?? 0) / 10);
  const numerous = rows.slice(BY_BYTES).sort((a, b) => b.count - a.count);
  return [...rows.slice(0, BY_BYTES), ...numerous.slice(0, BY_COUNT)];
}

function isFairSample({ types, blocks }: StackContents, grownBytes: number): boolean {
  const [count, bytes] = [sum(types.map((row) => row.count)), sum(types.map((row) => row.bytes))];
  return count >= FAIR_SHARE * blocks || bytes >= FAIR_SHARE * grownBytes;
}
