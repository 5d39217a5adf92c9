// Memory that a recursion keeps in the frames that it never leaves.
import type { Frame } from "../model/stacks";
import type { Suspect } from "./suspect";

export interface Recursion {
  /** The user's calls that make one round, the outermost first. */
  calls: Frame[];
  depth: number;
}

/** A parser or a walk over a tree seldom goes this deep. */
const DEEP = 30;

/** The round of calls that the deepest of the growing stacks repeats. */
export function recursionOf({ run, stacks }: Suspect): Recursion | null {
  const newest = [...stacks.keys()].reduce((a, b) => Math.max(a, b), 0);
  const frames = run.stacks.framesOf(newest).filter(({ isUser }) => isUser);
  const depths = new Map<Frame, number>();
  for (const frame of frames.toReversed()) depths.set(frame, (depths.get(frame) ?? 0) + 1);
  const repeated = [...depths].filter(([, depth]) => depth >= DEEP);
  const [outermost] = repeated;
  return outermost ? { calls: repeated.map(([frame]) => frame), depth: outermost[1] } : null;
}
