import type { Site } from "./stacks";

/** One walk of a process's heap: facts, from which `explainHolder` draws its conclusions. */
export interface Inspection {
  time: number;
  /** Who took the census. */
  method: "gc" | "guppy";
  cutShort: "time" | "memory" | null;
  /** Whether every Python reference was followed. */
  complete: boolean;
  /** The seconds that the walk was allowed. */
  budget: number | null;
  guppySkipped: boolean;
  /** False once the user's code has returned, which turns all that its variables held into garbage. */
  programRunning: boolean;
  collectorEnabled: boolean;
  objects: number;
  census: TypeRow[];
  stacks: Map<number, StackContents>;
  /** Tensors whose autograd graph repeats one operation, `length` times. */
  graphs: { path: RecordedPath; length: number }[];
}

export interface TypeRow {
  type: string;
  count: number;
  bytes: number;
}

/** What the live memory of one call stack turned out to be. Shares are of its bytes, from 0 to 1. */
export interface StackContents {
  blocks: number;
  types: TypeRow[];
  held: { path: RecordedPath; share: number }[];
  garbage: number;
  /** Dead objects that Python keeps on a free list. */
  spare: number;
  /** Searched for everywhere, and no Python object refers to it. */
  unreferenced: number;
}

export interface RecordedPath {
  /** `module`, `frame`, `thread`, `temporary`, `context`, `atexit`, `interpreter` or `native`. */
  root: string;
  steps: RecordedStep[];
  /** The last object is older than the stack, which only allocated its buffer. */
  endsAtOwner: boolean;
  /** A tensor on the path has an autograd graph. */
  hasGraph: boolean;
  /** A tensor on the path is a small view of a large one. */
  hasTensorView: boolean;
  /** The key of a weak dictionary on the path, where the dictionary's own values keep it alive. */
  pinnedKey: { type: string; stack: number } | null;
}

/** A link, and the object that it leads to. */
export interface RecordedStep {
  text: string;
  type: string;
  /** The object is one of any number of entries of the one before. */
  isEntry: boolean;
  /** A growing stack allocated the object. */
  isNew: boolean;
  repeats: number;
  entries: number | null;
  limit: number | null;
  /** Where the object was allocated. */
  stack: number;
  definition: Site | null;
  /** Whether that is in a file of the user's. */
  isUsers: boolean;
}
