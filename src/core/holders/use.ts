// Tells a phase's product from memory that is only ever added to, by what the user's source does with it.
import type { Inspection, Place, SourceFunction, SourceUse } from "../model/inspection";
import { isInPhase } from "../model/phase";
import { sum } from "../statistics";
import { containerOf, gainsEntries, type Holding, textOf } from "./containers";
import type { Suspect } from "./suspect";

export type Use =
  /** Code that comes after the phase reads the entries, or the phase's function returns them. */
  | { kind: "read"; by: SourceUse | null }
  /** The entries are read, but not what they keep alive. */
  | { kind: "pinned"; by: SourceUse | null }
  /** Later code may read them, by way of a library. */
  | { kind: "unclear"; by: SourceUse }
  /** The phase itself fetches entries by key, as from a cache. */
  | { kind: "looked-up" }
  /** Nothing reads it: the user's code only adds to it, or no Python object refers to it. */
  | { kind: "unread" }
  /** No variable of the user's leads to it. */
  | { kind: "library" }
  /** No holder was found, or its source was not read. */
  | { kind: "unknown" };

/** When a line runs, seen from the phase. `hook` is whenever a library calls it. */
type Timing = "before" | "during" | "after" | "hook";

/** Links that no reader of an entry follows. */
const PINNING_LINK = /^\.(__traceback__|__context__|__cause__|tb_frame)$|^ (local|closure|global) /;

/** Few programs use every column of their rows. Fields that nothing reads are a leak once they dwarf those that are read. */
const DWARFS = 4;

export function useOf(suspect: Suspect, holding: Holding, inspection: Inspection): Use {
  const schedule = new Schedule(suspect, inspection.functions);
  const use = laterUse(suspect, holding, schedule);
  if (isMerelyPinned(holding)) return use.kind === "read" ? { ...use, kind: "pinned" } : use;
  if (use.kind !== "unread") return use;
  const read = partsOfEntries(holding, inspection)
    .map(({ part, bytes }) => ({ bytes, use: laterUse(suspect, part, schedule) }))
    .filter((each) => each.use.kind === "read");
  return read[0] && DWARFS * sum(read.map(({ bytes }) => bytes)) > suspect.bytes ? read[0].use : use;
}

/** All that the walk found in the same container, whichever line made it. */
function partsOfEntries({ path, grows }: Holding, { stacks }: Inspection): { part: Holding; bytes: number }[] {
  const container = textOf(path.steps.slice(0, grows + 1));
  return [...stacks.values()].flatMap(({ held, types }) =>
    held
      .filter((each) => textOf(each.path.steps.slice(0, grows + 1)) === container)
      .map(({ path, share }) => ({
        part: { path, grows, weight: share },
        bytes: share * sum(types.map(({ bytes }) => bytes)),
      })),
  );
}

function laterUse({ run, phase }: Suspect, holding: Holding, schedule: Schedule): Use {
  const { root, steps, uses } = holding.path;
  const made = run.stacks.userFrame(containerOf(holding).stack);
  const isValue = root === "temporary" || (made !== undefined && schedule.startsPhase(made));
  if (phase?.kind === "comprehension" && isValue) return { kind: "read", by: null };
  // The path to a collection's own memory ends at the collection.
  const isFilled = gainsEntries(holding) || (steps.length === 1 && (containerOf(holding).entries ?? 0) > 1);
  if (root === "temporary" && holding.grows === 0 && isFilled) return { kind: "read", by: null };
  if (!uses?.length && !steps.some(({ isUsers }) => isUsers))
    return { kind: root === "temporary" ? "unknown" : "library" };
  if (uses === null) return { kind: "unknown" };
  const kinds = uses.map((use) => meaningOf(use, schedule));
  for (const kind of ["read", "unclear"] as const) {
    const by = uses[kinds.indexOf(kind)];
    if (by) return { kind, by };
  }
  return { kind: kinds.includes("looked-up") ? "looked-up" : "unread" };
}

function meaningOf(use: SourceUse, schedule: Schedule): Use["kind"] {
  const timings = schedule.timingsOf(use);
  // A library's calls come after a loop. Beside a phase of such calls, they may come at any time.
  const isAfter = timings.has("after") || (timings.has("hook") && !timings.has("during") && !schedule.isOfCalls);
  switch (use.kind) {
    case "result":
      return schedule.startsPhase(use) ? "read" : "unread";
    case "return":
      return schedule.leavesPhase(use) ? "read" : "unread";
    case "lookup":
      if (timings.has("during")) return "looked-up";
      return isAfter ? "read" : timings.has("hook") ? "looked-up" : "unread";
    case "read":
      return isAfter ? "read" : timings.has("hook") && !timings.has("during") ? "unclear" : "unread";
    case "method":
      return isAfter && !timings.has("during") ? "unclear" : "unread";
    case "add":
    case "peek":
      return "unread";
  }
}

function isMerelyPinned({ path, grows }: Holding): boolean {
  const withinEntry = path.steps.slice(grows + 1);
  return (
    path.hasGraph || path.hasTensorView || path.hasArrayView || withinEntry.some(({ text }) => PINNING_LINK.test(text))
  );
}

const functionOf = (place: Omit<Place, "line">) => `${place.function.split(".").at(-1)} ${place.file}`;

/** Orders the user's lines around a phase, by the stacks that grew and by the calls that the source shows. */
class Schedule {
  private readonly functions: Map<string, SourceFunction>;
  /** For each function that leads to the phase, the first line that does. */
  private readonly entryLines = new Map<string, number>();
  /** The functions that were seen to run inside the phase. */
  private readonly inside = new Set<string>();

  constructor(
    private readonly suspect: Suspect,
    functions: SourceFunction[],
  ) {
    this.functions = new Map(functions.map((each) => [functionOf(each), each]));
    for (const stack of suspect.stacks.keys()) {
      const frames = suspect.run.stacks.framesOf(stack).filter(({ isUser }) => isUser);
      const atPhase = frames.findLastIndex((frame) => this.isInPhase(frame));
      const inside = frames.splice(0, atPhase < 0 ? frames.length - 1 : atPhase);
      for (const frame of inside) this.inside.add(functionOf(frame));
      for (const frame of frames) this.addEntry(frame);
    }
    if (suspect.phase) this.addEntry(suspect.phase);
  }

  get isOfCalls(): boolean {
    return this.suspect.phase?.kind !== "loop" && this.suspect.phase?.kind !== "comprehension";
  }

  /** As `rows = [load(name) for name in names]` and `rows = pool.map(load, names)` do. */
  startsPhase(place: Place): boolean {
    const { phase } = this.suspect;
    // These lie within the statement that runs them.
    if ((phase?.kind === "comprehension" || phase?.function === "<lambda>") && this.isInPhase(place)) return true;
    return !this.isInPhase(place) && this.entryLines.get(functionOf(place)) === place.line;
  }

  /** Whether a `return` there ends the phase, or a function that has run it. */
  leavesPhase(place: Place): boolean {
    if (this.isInPhase(place)) return !this.isOfCalls;
    return place.line >= (this.entryLines.get(functionOf(place)) ?? Number.POSITIVE_INFINITY);
  }

  /** One for each way to the place. None where nothing calls its function. */
  timingsOf(place: Place, seen = new Set<string>()): Set<Timing> {
    const key = functionOf(place);
    const entryLine = this.entryLines.get(key);
    const isBeside = this.suspect.beside?.some((phase) => phase.kind === "calls" && functionOf(phase) === key);
    if (isBeside || this.isInPhase(place)) return new Set(["during"]);
    // Another function that is called on that very line is given the result, as in `fit(load())`.
    const isAfter = (line: number) => place.line > line || (place.line === line && seen.size > 0);
    if (entryLine !== undefined) return new Set([isAfter(entryLine) ? "after" : "before"]);
    if (place.function === "<module>") return new Set(["after"]);
    if (seen.has(key)) return new Set();
    seen.add(key);
    const { callers = [], isHook = false } = this.functions.get(key) ?? {};
    const timings = new Set(callers.flatMap((caller) => [...this.timingsOf(caller, seen)]));
    if (this.inside.has(key)) timings.add("during");
    else if (isHook) timings.add("hook");
    return timings;
  }

  private isInPhase(place: Place): boolean {
    return isInPhase(place, this.suspect.phase);
  }

  private addEntry(place: Place): void {
    const key = functionOf(place);
    const known = this.entryLines.get(key);
    this.entryLines.set(key, Math.min(known ?? place.line, place.line));
    if (known === undefined) for (const caller of this.functions.get(key)?.callers ?? []) this.addEntry(caller);
  }
}
