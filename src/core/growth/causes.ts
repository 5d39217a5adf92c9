import { stackOfKey } from "../model/change-log";
import type { MemoryKind } from "../model/run";
import { type Frame, NO_STACK, type StackTable, siteKey } from "../model/stacks";
import { memoryKindOf } from "./accumulate";
import { testRunnersStacks } from "./test-suite";

/** What one finding is about: a kind of memory under the deepest line of the user's own code. */
export interface Cause {
  id: string;
  memory: MemoryKind;
  userSite: Frame | null;
  isImport: boolean;
  isTestRunners: boolean;
  hasNoStack: boolean;
}

/** Gives one Cause object for all the stacks that belong together, in whichever process. */
export class Causes {
  private readonly byId = new Map<string, Cause>();
  private readonly byKey: (Cause | undefined)[];
  private readonly isTestRunners: Uint8Array;

  constructor(private readonly stacks: StackTable) {
    this.byKey = new Array(stacks.size * 4);
    this.isTestRunners = testRunnersStacks(stacks);
  }

  of(key: number): Cause {
    this.byKey[key] ??= this.find(stackOfKey(key), memoryKindOf(key));
    return this.byKey[key];
  }

  private find(stack: number, memory: MemoryKind): Cause {
    const userSite = this.stacks.userFrame(stack) ?? null;
    const isImport = this.stacks.isImport(stack);
    const isTestRunners = this.isTestRunners[stack] === 1;
    const place = isTestRunners ? "pytest" : userSite ? siteKey(userSite) : this.libraryEntry(stack);
    const id = `${memory}:${isImport ? "import:" : ""}${place}`;
    const cause = this.byId.get(id) ?? {
      id,
      memory,
      userSite,
      isImport,
      isTestRunners,
      hasNoStack: stack === NO_STACK,
    };
    this.byId.set(id, cause);
    return cause;
  }

  /** With no line of the user's, stacks belong together when the same library file began them. */
  private libraryEntry(stack: number): string {
    const only = this.stacks.parentOf(stack) === NO_STACK ? this.stacks.innermost(stack) : undefined;
    // A stack of one frame, as in printed statistics, does not say what it belongs with.
    if (only) return siteKey(only);
    let outermost = stack;
    while (this.stacks.parentOf(outermost) !== NO_STACK) outermost = this.stacks.parentOf(outermost);
    return this.stacks.innermost(outermost)?.file ?? "";
  }
}
