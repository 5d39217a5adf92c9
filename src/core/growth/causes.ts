// Which stacks belong together: one kind of memory, under one line of the user's, inside the same phases.
import { groupBy } from "../group-by";
import { memoryOfKey, stackOfKey } from "../model/change-log";
import type { Phase } from "../model/phase";
import { MEMORY_KINDS, type MemoryKind, type Run } from "../model/run";
import { type Frame, NO_STACK, type StackTable, siteKey } from "../model/stacks";
import { phaseKey } from "./stretches";

export interface Cause {
  /** The same under whichever phases. */
  id: string;
  memory: MemoryKind;
  /** `untraced` and `fragments` are seen only in the size of the process. */
  kind: "lines" | "import" | "test-runner" | "no-stack" | "untraced" | "fragments";
  userSite: Frame | null;
  /** The keys of the phases that its stacks pass through, outermost first. */
  phases: readonly string[];
}

/** What a stack has in common with those beneath it. */
interface Context {
  phases: readonly string[];
  /** The deepest frame of the user's, or of a test. The tests of an installed package are not the user's files. */
  anchor: Frame | null;
  isTestRunners: boolean;
  causes: Map<string, Cause>;
}

/** pytest and unittest keep a record of each test and subtest. */
const TEST_RUNNER = /[\\/](_pytest|pytest_subtests|unittest[\\/](case|result|runner|suite)\.py)/;
const STARTS_THREAD = /[\\/](threading|multiprocessing[\\/]process)\.py$/;

/** Gives one Cause object for all the stacks that belong together, in whichever process. */
export class Causes {
  private readonly stacks: StackTable;
  private readonly byKey: (Cause | undefined)[];
  private readonly contexts: Context[] = [{ phases: [], anchor: null, isTestRunners: false, causes: new Map() }];

  constructor({ stacks, processes }: Run) {
    this.stacks = stacks;
    this.byKey = new Array(stacks.size * 4);
    const distinct = groupBy(
      processes.flatMap(({ phases }) => phases),
      phaseKey,
    ).map(([phase]) => phase);
    const outermostFirst = distinct.sort(
      (a, b) => a.line - b.line || b.endLine - a.endLine || Number(b.kind === "cell") - Number(a.kind === "cell"),
    );
    const byFile = new Map(groupBy(outermostFirst, ({ file }) => file).map((phases) => [phases[0].file, phases]));
    // A function does not run with the cell that defined it.
    const isIn = (frame: Frame) => (phase: Phase) =>
      phase.kind === "cell" ? frame.function === "<module>" : phase.line <= frame.line && frame.line <= phase.endLine;
    const phasesAt = new Map(stacks.frames.map((frame) => [frame, byFile.get(frame.file)?.filter(isIn(frame)) ?? []]));
    const runnersFrames = new Set(stacks.frames.filter(({ file }) => TEST_RUNNER.test(file)));
    const known = new Map<string, Context>();

    for (let stack = NO_STACK + 1; stack < stacks.size; stack++) {
      const [frame, parent] = [stacks.innermost(stack) as Frame, stacks.parentOf(stack)];
      const outer = this.contexts[parent] as Context;
      const around = phasesAt.get(frame) as Phase[];
      const isAnchor = frame.isUser || (outer.isTestRunners && frame.function.startsWith("test"));
      const isTestRunners = !isAnchor && (outer.isTestRunners || runnersFrames.has(frame));
      if (!isAnchor && around.length === 0 && isTestRunners === outer.isTestRunners) {
        this.contexts.push(outer);
        continue;
      }
      // A thread whose target holds a loop is there to run that loop, so growth is told by the loop first.
      const isTarget =
        STARTS_THREAD.test(stacks.innermost(parent)?.file ?? "") && around.some(({ kind }) => kind === "loop");
      const phases = [
        ...new Set([
          ...outer.phases,
          ...(isTarget ? around.filter(({ kind }) => kind !== "calls") : around).map(phaseKey),
        ]),
      ];
      const anchor = isAnchor ? frame : outer.anchor;
      const key = `${phases} ${anchor && siteKey(anchor)} ${isTestRunners}`;
      if (!known.has(key)) known.set(key, { phases, anchor, isTestRunners, causes: new Map() });
      this.contexts.push(known.get(key) as Context);
    }
  }

  of(key: number): Cause {
    this.byKey[key] ??= this.find(stackOfKey(key), MEMORY_KINDS[memoryOfKey(key)] as MemoryKind);
    return this.byKey[key];
  }

  private find(stack: number, memory: MemoryKind): Cause {
    const { phases, anchor, isTestRunners, causes } = this.contexts[stack] as Context;
    const ofStack = stack === NO_STACK ? "no-stack" : this.stacks.isImport(stack) ? "import" : "lines";
    const kind = isTestRunners && ofStack === "lines" ? "test-runner" : ofStack;
    const place = kind === "test-runner" ? "" : anchor ? siteKey(anchor) : this.libraryEntry(stack);
    const id = `${memory}:${kind}:${place}`;
    const userSite = kind === "test-runner" ? null : (this.stacks.userFrame(stack) ?? null);
    if (!causes.has(id)) causes.set(id, { id, memory, kind, userSite, phases });
    return causes.get(id) as Cause;
  }

  /** With no line of the user's, stacks belong together when the same library file began them. */
  private libraryEntry(stack: number): string {
    const [outermost, ...inner] = this.stacks.framesOf(stack).reverse();
    // A stack of one frame, as in printed statistics, does not say what it belongs with.
    return outermost && inner.length === 0 ? siteKey(outermost) : (outermost?.file ?? "");
  }
}
