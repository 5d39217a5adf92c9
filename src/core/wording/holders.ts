// Says in sentences what an inspection concluded.

import type { Conclusion } from "../holders/conclusion";
import { entriesOf, gainsEntries, type Holding, isChain, nameOf } from "../holders/containers";
import type { Suspect } from "../holders/suspect";
import { fellShort } from "../holders/tally";
import type { Use } from "../holders/use";
import type { Holder, LargestHolders, TypeGrowth } from "../model/holder";
import type { Inspection } from "../model/inspection";
import { formatBytes, formatCount, formatDuration, formatQuantity, formatSite } from "./units";

const INSPECT_NOW = "Inspect it while the memory grows.";
const CANNOT_HELP = "so del and gc.collect() cannot help.";

export function describeConclusion(
  suspect: Suspect,
  inspection: Inspection,
  conclusion: Conclusion,
  holder: Holder | null,
  types: TypeGrowth[],
  use: Use,
): string | null {
  const sentences = [
    ...describe(suspect, inspection, conclusion, holder, types),
    describeUse(conclusion, use),
    describeBudget(inspection),
  ];
  return sentences.filter(Boolean).join(" ") || null;
}

function describe(
  suspect: Suspect,
  inspection: Inspection,
  conclusion: Conclusion,
  holder: Holder | null,
  types: TypeGrowth[],
): (string | null)[] {
  switch (conclusion.kind) {
    case "path": {
      const { holding, others, isIndirect } = conclusion;
      return [
        isIndirect
          ? `The same line's Python objects are kept by ${nameOf(holding)}, and this memory probably lives as long as they do.`
          : `${nameOf(holding)} holds it${describeEntries(holding)}${describeMoment(suspect, inspection, holding)}.`,
        describeLimit(holder, conclusion.isBounded),
        describePinnedKey(suspect, holding),
        others.length > 0 ? `More is held by ${others.map(nameOf).join(" and ")}.` : null,
      ];
    }
    case "graph":
      return [`${nameOf(conclusion.holding)} is a tensor whose autograd graph grows by a link at every step.`];
    case "recursion": {
      const { calls, depth } = conclusion.recursion;
      const round = calls.map((call) => `${call.function} (${formatSite(call)})`).join(" → ");
      return [`A recursion holds it: ${round} goes at least ${formatCount(depth)} rounds deep without returning.`];
    }
    case "native": {
      const root = conclusion.path?.steps[0]?.type;
      if (conclusion.cycle) {
        const { text, type, definition } = conclusion.cycle;
        return [
          `Native code holds ${root} objects. Each keeps a finished call, whose${text}${definition ? ` (${formatSite(definition)})` : ""} is a ${type}.`,
          "That object probably holds them in turn, in a cycle that gc.collect() cannot see.",
        ];
      }
      if (root) return [`Native code holds ${root} objects that no Python object refers to, ${CANNOT_HELP}`];
      if (suspect.memory !== "python")
        return [
          "No Python object was found to point to it: native code keeps it, or has lost its address.",
          "Unless it belongs to an object of that library that you keep, del and gc.collect() cannot help.",
        ];
      const what = types[0] && types[0].count > 2 ? `${types[0].type} objects` : "blocks";
      return [`No Python object refers to these ${what}: native code holds them, or lost a reference, ${CANNOT_HELP}`];
    }
    case "garbage":
      return [
        inspection.collectorEnabled
          ? "It is unreachable: reference cycles that wait for the garbage collector, which will free them."
          : "It is unreachable, in reference cycles, but the garbage collector is turned off, so nothing frees it.",
      ];
    case "spare":
      return ["These objects are dead. Python keeps up to 2,000 tuples of each length for reuse, so this soon stops."];
    case "unknown":
      return [];
  }
}

export function describeMissingInspection({ process }: Suspect): string {
  if (process.inspections.length > 0)
    return `No holder is known: the heap was not inspected while this memory was there. ${INSPECT_NOW}`;
  return process.endTime === null
    ? `No holder is known: the heap has not been inspected, and a process that is killed gets no last look. ${INSPECT_NOW}`
    : `No holder is known: the heap was never inspected. ${INSPECT_NOW}`;
}

export function describeMissingHolder(inspection: Inspection): string {
  if (!inspection.programRunning)
    return `No holder is known: the heap was inspected only after the program's code had returned. ${INSPECT_NOW}`;
  return inspection.complete
    ? "No holder is known: the objects that were found are spread over many, none of which grows."
    : "No holder was found in the part of the heap that could be searched.";
}

function describeEntries(holding: Holding): string {
  const entries = entriesOf(holding);
  if (isChain(holding)) return ", at the head of a chain that gets longer";
  return gainsEntries(holding) && entries !== null ? `, with ${formatQuantity(entries, "entry", "entries")}` : "";
}

/** A worker that is killed was last inspected some time before. */
function describeMoment({ process, iterationsAt }: Suspect, { time }: Inspection, holding: Holding): string {
  const end = process.samples.at(-1)?.time ?? time;
  const [then, atEnd] = [iterationsAt(time), iterationsAt(end)];
  if (entriesOf(holding) === null || !gainsEntries(holding)) return "";
  if (then !== null && atEnd !== null) return then < 0.95 * atEnd ? ` at iteration ${formatCount(then)}` : "";
  return time < 0.95 * end ? ` after ${formatDuration(time)}` : "";
}

function describeLimit(holder: Holder | null, isBounded: boolean): string | null {
  if (!holder?.ceiling) return null;
  const { entries, bytes } = holder.ceiling;
  const limit = `It keeps at most ${formatCount(entries)}`;
  if (isBounded) return `${limit}, so this stops${bytes === null ? "" : ` at about ${formatBytes(bytes)}`}.`;
  return (holder.entries ?? 0) >= entries
    ? `${limit}, but the entries themselves get larger.`
    : `${limit}, but memory would run out before then.`;
}

function describePinnedKey({ run }: Suspect, { path }: Holding): string | null {
  if (!path.pinnedKey) return null;
  const made = run.stacks.innermost(path.pinnedKey.stack);
  const key = `${path.pinnedKey.type}${made ? ` made at ${formatSite(made)}` : ""}`;
  return `Its keys are weak, but each key, a ${key}, is kept alive by the entry's own value.`;
}

function describeUse(conclusion: Conclusion, use: Use): string | null {
  if (conclusion.kind !== "path" || conclusion.isBounded) return null;
  switch (use.kind) {
    case "read":
      if (use.by === null || use.by.kind === "result") return "It is the value of the statement that made it.";
      return `It is ${use.by.kind === "return" ? "returned" : "read"} at ${formatSite(use.by)}.`;
    case "pinned":
      return "Later code reads the entries, but this is memory that they merely keep alive.";
    case "unclear":
      return `The code at ${formatSite(use.by)} may read it; the source does not tell.`;
    case "looked-up":
      return "Entries are looked up in it, as in a cache, but no limit was found.";
    case "unread":
      return gainsEntries(conclusion.holding) ? "No later code was found to read this memory." : null;
    case "library":
    case "unknown":
      return null;
  }
}

export function describeLargestHolders({ occasion, time, isOfNotebook }: LargestHolders): string {
  if (isOfNotebook && occasion === "demand") return `What held the most between cells, after ${formatDuration(time)}`;
  if (occasion === "memory-error") return "What held the most when memory ran out";
  return `What held the most ${occasion === "peak" ? "near the peak" : "when you asked"}, after ${formatDuration(time)}`;
}

function describeBudget(inspection: Inspection): string | null {
  if (!fellShort(inspection)) return null;
  const { cutShort, budget, objects } = inspection;
  const limit = cutShort === "time" && budget !== null ? `its ${formatDuration(budget)}` : `its ${cutShort}`;
  return `The walk of the heap used up ${limit} after ${formatCount(objects)} objects, so it may have missed a holder.`;
}
