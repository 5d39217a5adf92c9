// A pytest run is many small programs in one process, beside a runner that keeps a record of each.
import type { Phase as Loop } from "../model/phase";
import { type Frame, NO_STACK, type StackTable } from "../model/stacks";

const RUNS_TESTS = "pytest_runtestloop";

export function isLoopOverTests(loop: Loop): boolean {
  return loop.kind === "tests";
}

export function isTestFrame(frame: Frame): boolean {
  return frame.function.startsWith("test");
}

/** For each stack, whether pytest allocated it between tests, or around one. */
export function testRunnersStacks(stacks: StackTable): Uint8Array {
  const isRunners = new Uint8Array(stacks.size);
  for (let stack = NO_STACK + 1; stack < stacks.size; stack++) {
    const frame = stacks.innermost(stack) as Frame;
    if (frame.function === RUNS_TESTS) isRunners[stack] = 1;
    // The tests of an installed package are not the user's files, but their names tell.
    else if (isRunners[stacks.parentOf(stack)] && !frame.isUser && !isTestFrame(frame)) isRunners[stack] = 1;
  }
  return isRunners;
}
