// Adds up what an inspection found over the stacks of one finding.

import type { Inspection, RecordedPath, StackContents } from "../model/inspection";
import { siteKey } from "../model/stacks";
import { sum } from "../statistics";
import { withValueAsRoot } from "./being-built";
import { gainsEntries, type Holding, mergePaths } from "./containers";
import { recursionOf } from "./recursion";
import type { Suspect } from "./suspect";

/** Weights are shares of the growth that the inspection accounts for. */
export interface Tally {
  holdings: Holding[];
  garbage: number;
  spare: number;
  /** Held by C code or by a lost reference, with no Python container in between. */
  native: number;
  /** The heaviest path behind `native`, where the walk met most of that memory. */
  nativePath: RecordedPath | null;
}

export function fellShort({ cutShort }: Inspection): boolean {
  return cutShort === "time" || cutShort === "memory";
}

/** The one nearest the end of the growth: later, a loop's variables are gone. */
export function inspectionFor(suspect: Suspect): Inspection | null {
  // One from before the phase began, or from after the memory went, knows nothing of it.
  const all = suspect.process.inspections.filter(
    ({ time }) => suspect.iterationsAt(time) !== 0 && !suspect.isGoneAt?.(time),
  );
  // A walk that was cut short may list more stacks than a later one, and still know less about each.
  const lastWhole = all.findLastIndex(
    (inspection) => !fellShort(inspection) && inspection.programRunning && weighted(suspect, inspection).length > 0,
  );
  const inspections = all.filter((inspection, index) => !fellShort(inspection) || index > lastWhole);
  const covered = inspections.map((inspection) => sum(weighted(suspect, inspection).map(({ weight }) => weight)));
  const most = covered.reduce((a, b) => Math.max(a, b), 0);
  // The walk lists no stack whose native memory has no owner, so there its silence is evidence.
  if (most === 0 && suspect.memory === "python" && !inspections.some(fellShort)) return null;
  let best: Inspection | null = null;
  for (const [index, inspection] of inspections.entries()) {
    if ((covered[index] ?? 0) < most / 2) continue;
    const [before, now] = [best && suspect.iterationsAt(best.time), suspect.iterationsAt(inspection.time)];
    const isAfterTheLoop =
      (before !== null && before === now) || (best?.time ?? -1) >= (suspect.until ?? Number.POSITIVE_INFINITY);
    // A notebook's variables outlive its loops, and a later cell may change which of them holds the memory.
    if (!best || suspect.run.notebook || (!isAfterTheLoop && !missesHolder(suspect, best, inspection)))
      best = inspection;
  }
  return best;
}

/**
 * Once the function that kept it has returned, what an earlier walk found in a container is garbage.
 * While its owner is being freed, only C code refers to it.
 */
function missesHolder(suspect: Suspect, earlier: Inspection, later: Inspection): boolean {
  const isHeld = (inspection: Inspection) => {
    const live = tallyOf(suspect, inspection).holdings.filter(({ path }) => path.root !== "garbage");
    return sum(live.filter(gainsEntries).map(({ weight }) => weight)) > 0.5;
  };
  if (!later.programRunning) return earlier.programRunning && !isHeld(later);
  const mayBeLetGo = isLate(suspect, later) || tallyOf(suspect, later).native > 0.5;
  return mayBeLetGo && isHeld(earlier) && !isHeld(later);
}

/** What a library's calls filled may have been let go of by the time that they are seen to be over. */
function isLate({ phase, until }: Suspect, { time, programRunning }: Inspection): boolean {
  return !programRunning || (phase?.kind === "calls" && time > (until ?? time));
}

export function tallyOf(suspect: Suspect, inspection: Inspection): Tally {
  return tally(weighted(suspect, inspection), suspect, inspection);
}

/** For native memory: the Python objects that the same lines of the user's code leave behind. */
export function tallyOfSameLines(suspect: Suspect, inspection: Inspection): Tally {
  return tally(onSameLines(suspect, inspection), suspect, inspection);
}

function onSameLines(suspect: Suspect, inspection: Inspection): WeightedStack[] {
  const lineOf = (stack: number) => {
    const frame = suspect.run.stacks.userFrame(stack);
    return frame && siteKey(frame);
  };
  const lines = new Set([...suspect.stacks.keys()].map(lineOf));
  lines.delete(undefined);
  return [...inspection.stacks]
    .filter(([stack]) => lines.has(lineOf(stack)))
    .map(([, contents]) => ({ contents, weight: sum(contents.types.map((row) => row.bytes)) }));
}

interface WeightedStack {
  contents: StackContents;
  weight: number;
}

function weighted(suspect: Suspect, inspection: Inspection): WeightedStack[] {
  const stacks: WeightedStack[] = [];
  for (const [stack, contents] of inspection.stacks) {
    const weight = suspect.stacks.get(stack)?.bytes ?? 0;
    if (weight > 0) stacks.push({ contents, weight });
  }
  // Each level of a recursion has a stack of its own, and the walk may have met only earlier ones.
  return stacks.length === 0 && recursionOf(suspect) ? onSameLines(suspect, inspection) : stacks;
}

function tally(stacks: WeightedStack[], suspect: Suspect, inspection: Inspection): Tally {
  const paths = new Map<RecordedPath, number>();
  let [garbage, spare, native] = [0, 0, 0];
  for (const { contents, weight } of stacks) {
    garbage += contents.garbage * weight;
    spare += contents.spare * weight;
    native += contents.unreferenced * weight;
    for (const { path, share } of contents.held) paths.set(path, (paths.get(path) ?? 0) + share * weight);
  }
  const whole = sum(stacks.map(({ weight }) => weight)) || 1;
  const holdings: Holding[] = [];
  const unreferenced = native;
  let heaviestNative: RecordedPath | null = null;
  const rooted = new Map([...paths].map(([path, weight]) => [withValueAsRoot(path, suspect, inspection), weight]));
  for (const holding of mergePaths(rooted, suspect.iterationsAt(inspection.time))) {
    const [root] = holding.path.steps;
    if (holding.path.root === "garbage" && !(isLate(suspect, inspection) && gainsEntries(holding)))
      garbage += holding.weight;
    else if (holding.path.root === "native" && (root?.isNew || !gainsEntries(holding))) {
      native += holding.weight;
      heaviestNative ??= holding.path;
    } else holdings.push({ ...holding, weight: holding.weight / whole });
  }
  const nativePath = native >= 2 * unreferenced ? heaviestNative : null;
  return { holdings, garbage: garbage / whole, spare: spare / whole, native: native / whole, nativePath };
}
