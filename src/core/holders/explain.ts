import type { Census, Holder, PathStep, TypeGrowth } from "../model/holder";
import type { Inspection } from "../model/inspection";
import type { Trend } from "../model/report";
import type { RecordedProcess, Run } from "../model/run";
import { type Site, siteKey } from "../model/stacks";
import { leftoverOf } from "../notebook/leftovers";
import { describeConclusion, describeMissingHolder, describeMissingInspection } from "../wording/holders";
import { leftoverHint } from "../wording/notebook";
import { fillsUnseenValue } from "./being-built";
import { type Conclusion, ceilingBytes, conclude } from "./conclusion";
import { containerOf, entriesOf, gainsEntries, type Holding, namedStep, nameOf, textOf } from "./containers";
import { hintFor } from "./hints";
import type { Suspect } from "./suspect";
import { inspectionFor } from "./tally";
import { growingTypes } from "./type-growth";
import { type Use, useOf } from "./use";

export interface HolderEvidence {
  heldBy: string | null;
  holder: Holder | null;
  types: TypeGrowth[];
  /** Set when the heap shows that steady growth is no leak. */
  trend: Extract<Trend, "bounded" | "garbage"> | null;
  /** What the user's source does with the memory once its phase is over. */
  use: Use["kind"];
  /** It is read in that a statement is making it as its value. */
  isValue: boolean;
  /** The user's own code names the container that grows, and not only a library's object around it. */
  isUsersContainer: boolean;
  /** The container is itself a variable of a library's running function, as the results that it gathers are. */
  isLibrarysLocal: boolean;
  /** The same for all suspects that are one cause. Null where the heap does not tell. */
  cause: string | null;
  /** Sentences for the finding's explanation. */
  explanation: string | null;
  hint: string | null;
  /** A sentence for a leak that has no holder. */
  whyNoHolder?: string;
}

export const NO_EVIDENCE: HolderEvidence = {
  heldBy: null,
  holder: null,
  types: [],
  trend: null,
  use: "unknown",
  isValue: false,
  isUsersContainer: false,
  isLibrarysLocal: false,
  cause: null,
  explanation: null,
  hint: null,
};

/** Beyond the growing container, a longer path than this only shows the insides of an entry. */
const LONGEST_TAIL = 4;
/** Where one of these keeps its entries says less than where it was made. */
const COLLECTION_CLASS = /^(queue|asyncio\.queues|weakref|collections|cachetools)\./;

export function explainHolder(suspect: Suspect): HolderEvidence {
  const inspection = inspectionFor(suspect);
  if (!inspection) return { ...NO_EVIDENCE, whyNoHolder: describeMissingInspection(suspect) };
  const conclusion = conclude(suspect, inspection);
  const types = growingTypes(suspect, inspection);
  if (conclusion.kind === "native" && !conclusion.path && fillsUnseenValue(suspect, inspection))
    return { ...NO_EVIDENCE, types, use: "unclear" };
  const holder = holderOf(suspect, inspection, conclusion);
  const isBounded = conclusion.kind === "spare" || (conclusion.kind === "path" && conclusion.isBounded);
  const isCollected = conclusion.kind === "garbage" && inspection.collectorEnabled;
  const hint = holder && !isBounded ? hintOf(suspect, inspection, conclusion, holder, types) : null;
  const use = useIn(suspect, inspection, conclusion, hint !== null);
  return {
    heldBy: holder?.kind === "path" ? textOf(holder.path) : holder?.kind === "native" ? "native code" : null,
    holder,
    types,
    trend: isBounded ? "bounded" : isCollected ? "garbage" : null,
    use: use.kind,
    isValue: use.kind === "read" && use.by === null,
    isUsersContainer: conclusion.kind === "path" && isUsersOwn(conclusion.holding),
    isLibrarysLocal: conclusion.kind === "path" && use.kind === "library" && isLocal(conclusion.holding),
    cause: causeOf(conclusion),
    explanation: describeConclusion(suspect, inspection, conclusion, holder, types, use),
    hint,
    whyNoHolder: holder ? undefined : describeMissingHolder(inspection),
  };
}

function useIn(suspect: Suspect, inspection: Inspection, conclusion: Conclusion, isKnownMistake: boolean): Use {
  if (conclusion.kind === "graph") return { kind: "pinned", by: null };
  if (conclusion.kind === "unknown" || (conclusion.kind === "native" && suspect.memory !== "python"))
    return { kind: "unknown" };
  if (conclusion.kind !== "path") return { kind: "unread" };
  const use = useOf(suspect, conclusion.holding, inspection);
  // `logger.info(…)` after the loop says nothing for the handlers that pile up in that logger.
  return use.kind === "unclear" && isKnownMistake ? { kind: "unread" } : use;
}

function isUsersOwn({ path, grows }: Holding): boolean {
  return path.steps.slice(0, grows + 1).findLast(({ isEntry }) => !isEntry)?.isUsers ?? false;
}

const isLocal = ({ path, grows }: Holding) => (path.root === "frame" || path.root === "thread") && grows === 1;

function causeOf(conclusion: Conclusion): string | null {
  if (conclusion.kind === "recursion") return `recursion ${conclusion.recursion.calls.map(siteKey).sort().join(" ")}`;
  if ("holding" in conclusion) return nameOf(conclusion.holding);
  const root = conclusion.kind === "native" ? conclusion.path?.steps[0] : undefined;
  return root?.isNew ? `native ${root.type} ${root.stack}` : null;
}

/** The stacks that made a key which keeps a cache's entry alive. Such a line is a cause, however little it allocates. */
export function pinningStacks({ inspections }: RecordedProcess): Set<number> {
  const held = inspections.flatMap(({ stacks }) => [...stacks.values()].flatMap(({ held }) => held));
  return new Set(held.flatMap(({ path }) => path.pinnedKey?.stack ?? []));
}

/** Of the first process that has one. */
export function censusOf(run: Run): Census | null {
  for (const { pid, inspections } of run.processes) {
    const counted = inspections.filter(({ census }) => census.length > 0);
    const last = counted.findLast(({ programRunning }) => programRunning) ?? counted.at(-1);
    if (last) return { method: last.method, pid, objects: last.objects, cutShort: last.cutShort, rows: last.census };
  }
  return null;
}

function holderOf(suspect: Suspect, inspection: Inspection, conclusion: Conclusion): Holder | null {
  if (conclusion.kind === "unknown" || conclusion.kind === "spare") return null;
  const blank = { path: [], definition: null, entries: null, entriesPerIteration: null, ceiling: null };
  if (conclusion.kind === "garbage") return { ...blank, kind: "garbage" };
  if (conclusion.kind === "native")
    return { ...blank, kind: "native", definition: conclusion.cycle?.definition ?? null };
  const { holding } = conclusion;
  const { limit } = containerOf(holding);
  return {
    kind: "path",
    path: shownSteps(holding),
    definition: definitionOf(suspect.run, holding),
    entries: entriesOf(holding),
    entriesPerIteration: gainsEntries(holding) ? entryRate(suspect, inspection, holding) : null,
    ceiling: limit === null ? null : { entries: limit, bytes: ceilingBytes(suspect, holding) },
  };
}

function shownSteps(holding: Holding): PathStep[] {
  const { path } = holding;
  const grows = namedStep(holding);
  const tail = grows === holding.grows ? path.steps.slice(grows + 1) : [];
  const isPlain = tail.length <= LONGEST_TAIL && tail.every(({ text, isEntry }) => isEntry || !/<|__dict__/.test(text));
  return path.steps
    .slice(0, grows + 1 + (isPlain ? tail.length : tail[0]?.isEntry ? 1 : 0))
    .map(({ text, type, repeats }, at) => ({ text, type, repeats, grows: at === grows }));
}

/** The user's own name for it or for its owner, where there is one. A container with no name goes by its line. */
function definitionOf(run: Run, holding: Holding): Site | null {
  const container = containerOf(holding);
  const users = holding.path.steps.slice(0, holding.grows + 1).findLast(({ isUsers }) => isUsers);
  if (users) return users.definition;
  const wrapper = holding.path.steps[holding.grows - 1];
  if (container.definition && !COLLECTION_CLASS.test(wrapper?.type ?? "")) return container.definition;
  const made = container.isEntry && !container.isNew ? run.stacks.innermost(container.stack) : undefined;
  const named = holding.path.steps.slice(0, holding.grows).findLast((step) => step.definition)?.definition;
  return named ?? container.definition ?? (made ? { file: made.file, line: made.line } : null);
}

/** Between two inspections where there are two. With one, the container is taken to have begun empty. */
function entryRate(suspect: Suspect, inspection: Inspection, holding: Holding): number | null {
  const [entries, { stack }] = [entriesOf(holding), containerOf(holding)];
  const iterations = suspect.iterationsAt(inspection.time);
  if (entries === null || !iterations) return null;
  const text = textOf(holding.path.steps.slice(0, holding.grows + 1));
  for (const earlier of suspect.process.inspections) {
    const span = iterations - (suspect.iterationsAt(earlier.time) ?? iterations);
    if (span < iterations / 4) continue;
    for (const { path } of [...earlier.stacks.values()].flatMap(({ held }) => held)) {
      const same = path.steps[holding.grows];
      if (same?.stack === stack && same.entries !== null && textOf(path.steps.slice(0, holding.grows + 1)) === text)
        return (entries - same.entries) / span;
    }
  }
  // Each entry takes a block or a slot, so a container that was filled beforehand gives itself away.
  const rate = entries / iterations;
  const isPlausible =
    holding.path.endsAtOwner || suspect.memory !== "python" || rate <= 1.1 * (suspect.blocksPerIteration ?? 0);
  return isPlausible ? rate : null;
}

function hintOf(suspect: Suspect, inspection: Inspection, conclusion: Conclusion, holder: Holder, types: TypeGrowth[]) {
  const holding = "holding" in conclusion ? conclusion.holding : null;
  const steps = holding?.path.steps ?? [];
  const leftover = leftoverOf(textOf(steps));
  if (leftover) return leftoverHint(leftover);
  return hintFor({
    kind: holder.kind,
    memory: suspect.memory,
    path: textOf(steps),
    pathTypes: steps.map(({ type }) => type),
    container: holding ? containerOf(holding).type : "",
    containerOwner: steps[(holding?.grows ?? 0) - 1]?.type ?? "",
    types: types.map(({ type }) => type),
    hasGraph: holding?.path.hasGraph ?? false,
    hasTensorView: holding?.path.hasTensorView ?? false,
    gainsEntries: holding !== null && gainsEntries(holding),
    keyIsPinned: Boolean(holding?.path.pinnedKey),
    collectorEnabled: inspection.collectorEnabled,
    isRecursion: conclusion.kind === "recursion",
    isHiddenCycle: conclusion.kind === "native" && conclusion.cycle !== null,
  });
}
