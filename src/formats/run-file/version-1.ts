// Format version 1 has `loop` records where version 2 has `phase`, and its samples do not say what ran around them.
import type { RecordOf } from "./records";

export function phaseOfLoop({ depth, kind, ...loop }: RecordOf<"loop">): RecordOf<"phase"> {
  // It did not tell comprehensions from loops, but those are what fits on one line.
  const isComprehension = loop.line > 0 && loop.line === loop.endLine;
  const loopKind = loop.function === "pytest_runtestloop" ? "tests" : isComprehension ? "comprehension" : "loop";
  return { ...loop, type: "phase", t: null, kind: kind === "function" ? "calls" : loopKind, variable: null };
}

/** The loop last defined at each lesser depth, innermost first. Null for a loop with none around it. */
export function loopsAround(at: number | null, depths: ReadonlyMap<number, number>): number[] | null {
  const depth = at === null ? undefined : depths.get(at);
  if (!depth) return null;
  const lastAtDepth = new Map([...depths].map(([id, depthOfLoop]) => [depthOfLoop, id]));
  return Array.from(
    { length: Math.min(depth, depths.size) },
    (_, step) => lastAtDepth.get(depth - 1 - step) ?? [],
  ).flat();
}
