// Tells, on a path from a root to a leaked object, which object is the one that grows.
import type { RecordedPath, RecordedStep } from "../model/inspection";

/** All the paths that pass through one growing object. */
export interface Holding {
  /** The path that stands for the most bytes. */
  path: RecordedPath;
  /** The index of the step that leads to the growing object. */
  grows: number;
  weight: number;
}

const UNNAMED = /^\.<.*>$/;
const LENT = /^\.\w+$/;
const OPAQUE_TYPE = /^(pandas|xarray)\.(.*\.)?(DataFrame|Series|DataArray|Dataset)$/;

export function textOf(steps: readonly { text: string }[]): string {
  return steps.map((step) => step.text).join("");
}

export function containerOf({ path, grows }: Holding): RecordedStep {
  return path.steps[grows] as RecordedStep;
}

/** True for a collection or a chain that gains entries; false for a variable that merely holds one object. */
export function gainsEntries({ path, grows }: Holding): boolean {
  const next = path.steps[grows + 1];
  const { entries } = path.steps[grows] as RecordedStep;
  return next ? (entries ?? Number.POSITIVE_INFINITY) > 1 : path.endsAtOwner && (entries ?? 0) > 1;
}

/** Null for a chain, whose first link has a length of its own that says nothing. */
export function entriesOf(holding: Holding): number | null {
  return isChain(holding) ? null : containerOf(holding).entries;
}

export function isChain({ path, grows }: Holding): boolean {
  return (path.steps[grows + 1]?.repeats ?? 1) > 1;
}

/** The step to show as growing: the whole, where the part that grows has no name or is a library's own business. */
export function namedStep({ path, grows }: Holding): number {
  const steps = path.steps.slice(0, grows + 1);
  const opaque = steps.findIndex(({ type }) => OPAQUE_TYPE.test(type));
  if (opaque >= 0) return opaque;
  // A decorator hides its cache, and leads to it only through a method that it lends to the function.
  const lent = steps.findIndex(
    ({ text }, at) => steps[at - 1]?.type === "function" && LENT.test(text) && steps[at + 1]?.text === ".__self__",
  );
  if (lent > 0 && !steps.slice(lent).some(({ isEntry }) => isEntry)) return lent - 1;
  return Math.max(
    0,
    steps.findLastIndex(({ text }) => !UNNAMED.test(text) && text !== ".base"),
  );
}

/** The path as far as the step to show as growing. */
export function nameOf(holding: Holding): string {
  return textOf(holding.path.steps.slice(0, namedStep(holding) + 1));
}

/** The heaviest first. The report and the debugger both choose by this. */
export function mergePaths(weights: ReadonlyMap<RecordedPath, number>, iterations: number | null): Holding[] {
  const holdings = new Map<string, Holding>();
  for (const [path, weight] of [...weights].sort((a, b) => b[1] - a[1])) {
    const grows = growingStep(path, iterations);
    const key = textOf(path.steps.slice(0, grows + 1));
    const holding = holdings.get(key) ?? { path, grows, weight: 0 };
    holding.weight += weight;
    holdings.set(key, holding);
  }
  return [...holdings.values()].sort((a, b) => b.weight - a.weight);
}

/** The container that grows is where old objects end and new ones begin. */
function growingStep({ steps, endsAtOwner }: RecordedPath, iterations: number | null): number {
  const last = steps.length - 1;
  const entriesBefore = (at: number) => steps[at - 1]?.entries ?? null;
  // A container with one entry is only a part of the entry that it is in.
  const entrySteps = [...steps.keys()].filter((at) => at > 0 && steps[at]?.isEntry && entriesBefore(at) !== 1);
  const gaining = entrySteps.filter((at, index) => steps.slice(at, entrySteps[index + 1]).some((step) => step.isNew));
  // `groups.setdefault(key, []).append(x)` makes lists and items on one line, but only the items keep coming.
  const innerSizes = (at: number) => [
    ...gaining.filter((inner) => inner > at).map(entriesBefore),
    endsAtOwner ? (steps[last]?.entries ?? null) : null,
  ];
  const hasStalled = (at: number) => {
    const entries = entriesBefore(at);
    if (entries === null || iterations === null || steps[at - 1]?.limit !== null) return false;
    return entries < iterations / 20 && innerSizes(at).some((size) => (size ?? 0) > entries);
  };
  const first = gaining.find((at) => !hasStalled(at));
  if (first !== undefined) return first - 1;
  // Each level of a recursion is made by a stack of its own, so none of them is seen to grow.
  const chain = steps.findIndex(({ text, repeats }) => repeats > 1 && text.startsWith(" awaits "));
  if (chain > 0) return chain - 1;
  // A part that has no name, such as a cache's table, grows with its whole.
  return UNNAMED.test(steps[last]?.text ?? "") ? Math.max(0, last - 1) : last;
}
