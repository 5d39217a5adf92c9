import type { StackBytes } from "../model/peak";
import type { Run } from "../model/run";
import { NO_STACK } from "../model/stacks";

/** Smaller stacks end at the user's line, as those in the tracer's records do. */
const WHOLE_STACKS = 150;

export function withFrames({ stacks }: Run, held: { stack: number; bytes: number }[]): StackBytes[] {
  const userCalls = new Map([[NO_STACK, NO_STACK]]);
  function userCallOf(stack: number): number {
    const passed: number[] = [];
    let at = stack;
    for (; !userCalls.has(at) && !stacks.innermost(at)?.isUser; at = stacks.parentOf(at)) passed.push(at);
    const call = userCalls.get(at) ?? at;
    for (const each of passed) userCalls.set(each, call);
    return call;
  }
  const merged = new Map<number, number>();
  for (const [rank, { stack, bytes }] of held.toSorted((one, other) => other.bytes - one.bytes).entries()) {
    const shown = rank < WHOLE_STACKS ? stack : userCallOf(stack);
    merged.set(shown, (merged.get(shown) ?? 0) + bytes);
  }
  return [...merged].map(([stack, bytes]) => ({ frames: stacks.framesOf(stack), bytes }));
}
