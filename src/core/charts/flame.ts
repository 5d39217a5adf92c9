import { type Amount, addAmount } from "../growth/ledger";
import type { Rise } from "../growth/rises";
import type { FlameNode } from "../model/charts";
import { NO_STACK, type StackTable } from "../model/stacks";
import { type NativeGrowth, nativeGrowthOf } from "../native/origins";
import { nameNativeFrame } from "../wording/native";

const MAX_STACKS = 150;
const MAX_DEPTH = 300;

/** Growth by call stack. Small stacks are drawn only as far as they share frames with the large ones. */
export function flameOf(rises: Rise[], table: StackTable): FlameNode {
  const amounts = new Map<number, Amount>();
  for (const { ledger, baseline, points } of rises) {
    const stacks = ledger.gainByStack(baseline, points.at(-1) ?? baseline);
    for (const [stack, { bytes, blocks }] of stacks) addAmount(amounts, stack, bytes, blocks);
  }
  const growing = [...amounts].filter(([, { bytes }]) => bytes > 0).sort(([, a], [, b]) => b.bytes - a.bytes);
  const root: FlameNode = { frame: null, bytes: 0, blocks: 0, children: [] };
  const nodes = new Map([[NO_STACK, root]]);
  growing.forEach(([stack, amount], rank) => {
    if (rank < MAX_STACKS) addNodes(nodes, stack, table);
    for (let at = stack; ; at = table.parentOf(at)) {
      const node = nodes.get(at);
      if (node) {
        node.bytes += amount.bytes;
        node.blocks += amount.blocks;
      }
      if (at === NO_STACK) break;
    }
  });
  for (const growth of nativeGrowthOf(rises)) {
    const line = nodes.get(growth.stack);
    if (line) addNativeNodes(line, growth);
  }
  return root;
}

/** Samples give no count of blocks. */
function addNativeNodes(line: FlameNode, { frames, bytes }: NativeGrowth): void {
  let caller = line;
  for (const native of frames.toReversed()) {
    const frame = { file: native.library, line: 0, function: nameNativeFrame(native), isUser: false };
    let node = caller.children.find(
      (child) => child.native?.library === native.library && child.frame?.function === frame.function,
    );
    if (!node) {
      node = { frame, native, bytes: 0, blocks: 0, children: [] };
      caller.children.push(node);
    }
    node.bytes += Math.floor(bytes);
    caller = node;
  }
}

function addNodes(nodes: Map<number, FlameNode>, stack: number, table: StackTable): void {
  const path: number[] = [];
  for (let at = stack; at !== NO_STACK; at = table.parentOf(at)) path.push(at);
  for (const at of path.reverse().slice(0, MAX_DEPTH)) {
    if (nodes.has(at)) continue;
    const node = { frame: table.innermost(at) ?? null, bytes: 0, blocks: 0, children: [] };
    nodes.get(table.parentOf(at))?.children.push(node);
    nodes.set(at, node);
  }
}
