// Tells a phase's product from memory that is only ever added to, by what the user's source does with it.
import type { Place, RecordedPath, SourceFunction, SourceUse } from "../model/inspection";
import type { Holding } from "./containers";
import type { Suspect } from "./suspect";

export type Use =
  /** Code that comes after the phase reads the entries, or the phase's function returns them. */
  | { kind: "read"; by: SourceUse | null }
  /** The entries are read, but not what they keep alive. */
  | { kind: "pinned"; by: SourceUse | null }
  /** Later code may read them, by way of a library. */
  | { kind: "unclear"; by: SourceUse }
  | { kind: "unread" }
  /** No holder was found, or its source was not read. */
  | { kind: "unknown" };

/** When a line runs, seen from the phase. `hook` is whenever a library calls it. */
type Timing = "before" | "during" | "after" | "hook";

/** Links that no reader of an entry follows. */
const PINNING_LINK = /^\.(__traceback__|__context__|__cause__|tb_frame)$|^ (local|closure|global) /;

export function useOf(suspect: Suspect, holding: Holding, functions: SourceFunction[]): Use {
  const use = laterUse(suspect, holding.path, new Schedule(suspect, functions));
  return use.kind === "read" && isMerelyPinned(holding) ? { ...use, kind: "pinned" } : use;
}

function laterUse({ phase }: Suspect, { root, uses }: RecordedPath, schedule: Schedule): Use {
  if (phase?.kind === "comprehension" && root === "temporary") return { kind: "read", by: null };
  if (uses === null) return { kind: "unknown" };
  const isLoop = phase?.kind === "loop" || phase?.kind === "comprehension";
  const verdicts = uses.map((use) => {
    const timings = schedule.timingsOf(use);
    switch (use.kind) {
      case "result":
        return timings.has("during") && phase?.kind === "comprehension" ? "read" : null;
      case "return":
        return schedule.leadsToPhase(use) && (timings.has("after") || schedule.isEntryLine(use)) ? "read" : null;
      case "lookup":
        // What the phase itself looks up is its cache.
        if (timings.has("during")) return null;
        return timings.has("after") || (timings.has("hook") && isLoop) ? "read" : null;
      case "read":
        // Beside a handler that adds, another that reads may run at any time.
        if (timings.has("after") || (timings.has("hook") && isLoop)) return "read";
        return timings.has("hook") && !timings.has("during") ? "unclear" : null;
      case "method":
        return timings.has("after") && !timings.has("during") ? "unclear" : null;
      default:
        return null;
    }
  });
  for (const kind of ["read", "unclear"] as const) {
    const by = uses[verdicts.indexOf(kind)];
    if (by) return { kind, by };
  }
  return { kind: "unread" };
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

  leadsToPhase(place: Place): boolean {
    return this.entryLines.has(functionOf(place));
  }

  /** As in `return [load(name) for name in names]`. */
  isEntryLine(place: Place): boolean {
    return (
      this.suspect.phase?.kind !== "calls" &&
      !this.isInPhase(place) &&
      this.entryLines.get(functionOf(place)) === place.line
    );
  }

  /** One for each way to the place. None where nothing calls its function. */
  timingsOf(place: Place, seen = new Set<string>()): Set<Timing> {
    const key = functionOf(place);
    const entryLine = this.entryLines.get(key);
    if (this.isInPhase(place)) return new Set(["during"]);
    if (entryLine !== undefined) return new Set([place.line > entryLine ? "after" : "before"]);
    if (place.function === "<module>") return new Set(["after"]);
    if (seen.has(key)) return new Set();
    seen.add(key);
    const { callers = [], isHook = false } = this.functions.get(key) ?? {};
    const timings = new Set(callers.flatMap((caller) => [...this.timingsOf(caller, seen)]));
    if (this.inside.has(key)) timings.add("during");
    else if (isHook) timings.add("hook");
    return timings;
  }

  private isInPhase({ file, line }: Place): boolean {
    const { phase } = this.suspect;
    return file === phase?.file && phase.line <= line && line <= phase.endLine;
  }

  private addEntry(place: Place): void {
    const key = functionOf(place);
    const known = this.entryLines.get(key);
    this.entryLines.set(key, Math.min(known ?? place.line, place.line));
    if (known === undefined) for (const caller of this.functions.get(key)?.callers ?? []) this.addEntry(caller);
  }
}
