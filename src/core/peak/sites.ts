import { groupBy } from "../group-by";
import type { FlameNode } from "../model/charts";
import type { PeakSite, StackBytes } from "../model/peak";
import { type Frame, siteKey } from "../model/stacks";
import { sum } from "../statistics";

const MAX_SITES = 30;
const SMALLEST_SHARE = 0.001;
const MAX_FLAME_DEPTH = 300;

const bytesOf = (stacks: StackBytes[]) => sum(stacks.map(({ bytes }) => bytes));
export const userFrameOf = ({ frames }: StackBytes) => frames.find(({ isUser }) => isUser);

/** The user's lines that held a share of `total`, the largest first. */
export function sitesOf(stacks: StackBytes[], total: number): PeakSite[] {
  return largestFirst(stacks, userFrameOf)
    .filter(({ bytes }) => bytes >= SMALLEST_SHARE * total)
    .slice(0, MAX_SITES)
    .map(({ frame, bytes, group }) => {
      const isImport = bytesOf(group.filter(isLibraryImport)) > bytes / 2;
      const innermost = largestFirst(group, ({ frames }) => frames[0])[0]?.frame;
      const allocatedAt = innermost && !innermost.isUser && !isImport ? innermost : null;
      return { ...frame, bytes, share: Math.min(1, bytes / total), isImport, allocatedAt };
    });
}

function isLibraryImport({ frames }: StackBytes): boolean {
  return frames.find(({ isUser, file }) => isUser || file.startsWith("<frozen importlib."))?.isUser === false;
}

function largestFirst(stacks: StackBytes[], frameOf: (stack: StackBytes) => Frame | undefined) {
  return groupBy(stacks.filter(frameOf), (stack) => siteKey(frameOf(stack) as Frame))
    .map((group) => ({ frame: frameOf(group[0]) as Frame, bytes: bytesOf(group), group }))
    .sort((one, other) => other.bytes - one.bytes);
}

/** Blocks are not counted at a peak, so every node has none. */
export function flameAt(stacks: StackBytes[], total: number): FlameNode {
  function childrenOf(beneath: StackBytes[], depth: number): FlameNode[] {
    if (depth === MAX_FLAME_DEPTH) return [];
    return largestFirst(beneath, ({ frames }) => frames.at(-1 - depth))
      .filter(({ bytes }) => bytes >= SMALLEST_SHARE * total)
      .map(({ frame, bytes, group }) => ({ frame, bytes, blocks: 0, children: childrenOf(group, depth + 1) }));
  }
  return { frame: null, bytes: total, blocks: 0, children: childrenOf(stacks, 0) };
}
