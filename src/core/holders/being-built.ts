// `list(rows())` fills a list that only the C call refers to until it returns. To a walk, that looks like a lost reference.
import type { Inspection, RecordedPath, TypeRow } from "../model/inspection";
import { isInPhase } from "../model/phase";
import { sampleAt } from "../model/run";
import { type Frame, NO_STACK } from "../model/stacks";
import type { Suspect } from "./suspect";

/** The collector does not know a dict of strings and numbers, nor a set until it is whole. */
const UNSEEN_COLLECTIONS = ["dict", "set", "frozenset"];
const POINTER = 8;

/** The same path from a temporary, where it starts at such a collection, or at a library's `self` in `Counter(words())`. */
export function withValueAsRoot(path: RecordedPath, suspect: Suspect, inspection: Inspection): RecordedPath {
  const isLibrarysLocal = path.root === "frame" && path.uses?.length === 0;
  const [value, ...rest] = path.root === "native" ? path.steps : isLibrarysLocal ? path.steps.slice(1) : [];
  if (!value || value.entries === null || value.isUsers) return path;
  // Other threads may make its entries, and then only its own growth tells.
  const isFilled = callersOf(suspect).has(value.stack) || (value.isNew && path.root === "native");
  // Its line may have made others of its type, such as the call's arguments, but none that matters beside it.
  const { count = 0, bytes = 0 } = rowOf(value.type, value.stack, inspection) ?? {};
  const isOneOfMany = count > 1 && POINTER * value.entries < bytes / 2;
  if (!isFilled || !isOutsidePhase(value.stack, suspect) || isOneOfMany) return path;
  const made = suspect.run.stacks.userFrame(value.stack);
  const definition = made ? { file: made.file, line: made.line } : null;
  return {
    ...path,
    root: "temporary",
    steps: [{ ...value, text: `<${value.type} being built>`, definition }, ...rest],
  };
}

/** Whether a call that leads to the phase fills a collection through which no path can lead. */
export function fillsUnseenValue(suspect: Suspect, inspection: Inspection): boolean {
  const { samples, changes } = suspect.process;
  const entries = (suspect.iterationsAt(inspection.time) ?? 0) * Math.min(1, suspect.blocksPerIteration ?? 0);
  // The keyword arguments of a call in flight are an unseen dict too, but one with no room for what has grown.
  const hasRoom = (stack: number) => {
    const walked = sampleAt(samples, inspection.time);
    const unseen =
      changes.growth(-1, walked, (each) => each === stack) * (inspection.stacks.get(stack)?.unreferenced ?? 0);
    return unseen > POINTER * entries;
  };
  return [...callersOf(suspect)].some(
    (stack) =>
      UNSEEN_COLLECTIONS.some((type) => rowOf(type, stack, inspection)?.count === 1) &&
      isOutsidePhase(stack, suspect) &&
      hasRoom(stack),
  );
}

/** With the growing stacks themselves. */
function callersOf({ run, stacks }: Suspect): Set<number> {
  const callers = new Set<number>();
  for (let stack of stacks.keys()) {
    for (; stack !== NO_STACK && !callers.has(stack); stack = run.stacks.parentOf(stack)) callers.add(stack);
  }
  return callers;
}

/** Not so a table that an extension makes in the first iteration, nor the store of `cycle` in a `for` that is running. */
function isOutsidePhase(stack: number, { run, phase, beside = [] }: Suspect): boolean {
  if (!phase || stack === NO_STACK) return false;
  const startsLoop = ({ file, line }: Frame) =>
    beside.some((loop) => loop.kind === "loop" && loop.file === file && loop.line === line);
  const isInside = (frame: Frame) => startsLoop(frame) || (phase.kind !== "comprehension" && isInPhase(frame, phase));
  return !run.stacks.framesOf(stack).some(isInside);
}

function rowOf(type: string, stack: number, { stacks }: Inspection): TypeRow | undefined {
  return stacks.get(stack)?.types.find((row) => row.type === type);
}
