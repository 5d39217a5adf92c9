// Decides what holds a finding's memory, and whether that makes it harmless.

import type { Inspection, RecordedPath, RecordedStep } from "../model/inspection";
import { sum } from "../statistics";
import { containerOf, gainsEntries, type Holding, isChain } from "./containers";
import { type Recursion, recursionOf } from "./recursion";
import type { Suspect } from "./suspect";
import { type Tally, tallyOf, tallyOfSameLines } from "./tally";

export type Conclusion =
  | { kind: "path"; holding: Holding; others: Holding[]; isBounded: boolean; isIndirect: boolean }
  | { kind: "graph"; holding: Holding }
  | { kind: "recursion"; holding: Holding; recursion: Recursion }
  /** `path` starts at an object that only native code refers to. `cycle` is a variable by which that may keep itself. */
  | { kind: "native"; path: RecordedPath | null; cycle: RecordedStep | null }
  | { kind: "garbage" }
  | { kind: "spare" }
  | { kind: "unknown" };

/** A container with no limit that holds this much is a leak, whatever holds the rest. */
const NOTABLE_SHARE = 0.1;
/** Deep networks repeat an operation some hundred times in one step, so a run's own length is the better test. */
const UNMISTAKABLE_CHAIN = 1000;
/** Blocks that come and go, such as those of a deque that turns round. */
const CHURN = 4;

export function conclude(suspect: Suspect, inspection: Inspection): Conclusion {
  const conclusion = fromHeap(suspect, inspection);
  if (conclusion.kind !== "path" || (gainsEntries(conclusion.holding) && !isChain(conclusion.holding)))
    return conclusion;
  const recursion =
    conclusion.holding.path.root === "module" && !isChain(conclusion.holding) ? null : recursionOf(suspect);
  return recursion ? { kind: "recursion", holding: conclusion.holding, recursion } : conclusion;
}

function fromHeap(suspect: Suspect, inspection: Inspection): Conclusion {
  const tally = tallyOf(suspect, inspection);
  if (suspect.memory === "python") return fromTally(suspect, inspection, tally);

  const iterations = suspect.iterationsAt(inspection.time) ?? Number.POSITIVE_INFINITY;
  const graph = inspection.graphs.find(({ length }) => length >= Math.min(iterations / 2, UNMISTAKABLE_CHAIN));
  const ownsBuffers = (holding: Holding) => suspect.memory === "device" || holding.path.endsAtOwner;
  // An object that the line made last time round says nothing about who has the native memory.
  const direct = fromTally(suspect, inspection, {
    ...tally,
    holdings: tally.holdings.filter(
      (holding) => gainsEntries(holding) || (ownsBuffers(holding) && holding.weight > 0.3),
    ),
    native: tally.nativePath ? tally.native : 0,
  });
  if (graph && !(direct.kind === "path" && gainsEntries(direct.holding)))
    return { kind: "graph", holding: { path: graph.path, grows: graph.path.steps.length - 1, weight: 1 } };
  if (direct.kind !== "unknown" || suspect.memory === "device") return direct;

  const nearby = tallyOfSameLines(suspect, inspection);
  const indirect = fromTally(suspect, inspection, {
    ...nearby,
    holdings: nearby.holdings.filter(gainsEntries),
    native: 0,
  });
  if (indirect.kind === "path") return { ...indirect, isIndirect: true };
  if (indirect.kind === "garbage") return indirect;
  return inspection.complete && suspect.stacks.size > 0
    ? { kind: "native", path: null, cycle: null }
    : { kind: "unknown" };
}

function fromTally(suspect: Suspect, inspection: Inspection, tally: Tally): Conclusion {
  const { holdings, garbage, spare, native } = tally;
  const bounded = holdings.filter((holding) => isBounded(suspect, holding));
  const open = holdings.filter((holding) => !bounded.includes(holding));
  const boundedShare = sum(bounded.map(({ weight }) => weight));
  const pathTo = (holding: Holding, isBounded = false): Conclusion => {
    const others = (isBounded ? holdings : open).filter(
      (other) => other !== holding && other.weight >= 2 * NOTABLE_SHARE,
    );
    return { kind: "path", holding, others: others.filter(gainsEntries), isBounded, isIndirect: false };
  };

  // Other caches keyed by what such an entry pins can hold far more than the entry itself.
  const [heaviest] = open;
  const leastPinned = heaviest && isCache(heaviest) ? 0 : NOTABLE_SHARE * (1 - boundedShare);
  const pinning = open.find(({ path, weight }) => path.pinnedKey && weight >= leastPinned);
  const leaking = pinning ?? open.find((holding) => gainsEntries(holding) && holding.weight >= NOTABLE_SHARE);
  if (leaking && Math.max(leaking.weight, pinning ? (heaviest?.weight ?? 0) : 0) >= native / 2)
    return pathTo(!pinning && heaviest && heaviest.weight > 0.5 ? heaviest : leaking);
  if (garbage + spare + boundedShare > 0.5 && native < NOTABLE_SHARE * 2) {
    if (bounded[0] && boundedShare >= Math.max(garbage, spare)) return pathTo(bounded[0], true);
    if (spare > garbage) return { kind: "spare" };
    return inspection.programRunning || !inspection.collectorEnabled ? { kind: "garbage" } : { kind: "unknown" };
  }
  if (native > Math.max(NOTABLE_SHARE, heaviest?.weight ?? 0))
    return { kind: "native", path: tally.nativePath, cycle: hiddenCycle(inspection, tally.nativePath) };
  // Growth that is spread over many containers, or a single object that swells.
  const best = open.find((holding) => gainsEntries(holding) || holding.weight > 0.3);
  return best && sum(open.map(({ weight }) => weight)) >= NOTABLE_SHARE ? pathTo(best) : { kind: "unknown" };
}

/**
 * Each of these rootless objects keeps a finished frame, in which a variable of the user's has an extension's object.
 * That object is then most likely what holds them, in a cycle that the collector cannot see through.
 */
function hiddenCycle({ stacks }: Inspection, path: RecordedPath | null): RecordedStep | null {
  const root = path?.steps[0];
  if (!root?.isNew) return null;
  const paths = [...stacks.values()].flatMap(({ held }) => held.map(({ path }) => path));
  const alike = paths.filter(({ steps: [first] }) => first?.type === root.type && first.stack === root.stack);
  const steps = alike.flatMap(({ steps }) => steps);
  return (
    steps.find(({ text, isNew, isNative, isUsers }) => text.startsWith(" local ") && isNew && isNative && isUsers) ??
    null
  );
}

function isCache({ path, grows }: Holding): boolean {
  return path.steps[grows + 1]?.text.startsWith(".<cache>") ?? false;
}

function isBounded(suspect: Suspect, holding: Holding): boolean {
  const { entries, limit } = containerOf(holding);
  if (entries === null || limit === null) return false;
  // Full, and gaining bytes but no blocks: its entries get ever larger.
  if (entries >= limit && sum([...suspect.stacks.values()].map(({ blocks }) => blocks)) <= CHURN) return false;
  return (ceilingBytes(suspect, holding) ?? 0) < (suspect.process.memoryLimit?.bytes ?? Number.POSITIVE_INFINITY);
}

/** What the finding would hold once the container is full. */
export function ceilingBytes(suspect: Suspect, holding: Holding): number | null {
  const { entries, limit } = containerOf(holding);
  return entries && limit ? Math.round(suspect.bytes * Math.max(1, limit / entries)) : null;
}
