import type { Site } from "./stacks";

/** Why the heap was walked: to explain growth, near a peak that lasted, at a `MemoryError`, or at the user's wish. */
export const OCCASIONS = ["growth", "peak", "memory-error", "demand"] as const;
export type Occasion = (typeof OCCASIONS)[number];

/** Why a walk ended early. With `enough`, it had met objects of every stack that grows. */
export const CUTS = ["enough", "time", "memory"] as const;
export type Cut = (typeof CUTS)[number];

/** One walk of a process's heap: facts, from which `explainHolder` draws its conclusions. */
export interface Inspection {
  time: number;
  occasion: Occasion;
  /** Who took the census. */
  method: "gc" | "guppy";
  cutShort: Cut | null;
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
  /** The objects that keep the most alive. */
  largest: { path: RecordedPath; bytes: number }[];
  /** The user's functions in which the paths' uses lie, and those that lead to them. */
  functions: SourceFunction[];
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
  /** `module`, `frame`, `thread`, `temporary`, `context`, `atexit`, `interpreter`, `native` or `garbage`. */
  root: string;
  steps: RecordedStep[];
  /** The last object is older than the stack, which only allocated its buffer. */
  endsAtOwner: boolean;
  /** A tensor on the path has an autograd graph. */
  hasGraph: boolean;
  /** A tensor on the path is a small view of a large one. */
  hasTensorView: boolean;
  /** The path runs from a small NumPy view to the large array that it was cut from. */
  hasArrayView: boolean;
  /** What the user's source does with the memory at the path's end. Null where the source was not read. */
  uses: SourceUse[] | null;
  /** The key of a weak dictionary on the path, where the dictionary's own values keep it alive. */
  pinnedKey: { type: string; stack: number } | null;
}

/** A line of the user's code, with the name of the function around it, or `<module>`. */
export interface Place extends Site {
  function: string;
}

/**
 * - `add`: puts entries into a container on the path
 * - `peek`: takes one fixed entry, as `rows[-1]` does
 * - `lookup`: takes the entry for a computed key or index
 * - `read`: goes through the entries, or hands them to a library
 * - `method`: asks something of a library's object that has the entries inside it
 * - `return`: returns the container
 * - `result`: stores the value of a comprehension or of a library's call
 */
export const USE_KINDS = ["add", "peek", "lookup", "read", "method", "return", "result"] as const;

export interface SourceUse extends Place {
  kind: (typeof USE_KINDS)[number];
}

export interface SourceFunction {
  file: string;
  function: string;
  /** A library may call it: it is decorated, a special method, or a method of a class with a library's base. */
  isHook: boolean;
  /** The lines that name it. */
  callers: Place[];
}

/** A link, and the object that it leads to. */
export interface RecordedStep {
  text: string;
  type: string;
  /** The object is one of any number of entries of the one before. */
  isEntry: boolean;
  /** A growing stack allocated the object. */
  isNew: boolean;
  /** Its class is an extension's, which may refer to objects out of the collector's sight. */
  isNative: boolean;
  repeats: number;
  entries: number | null;
  limit: number | null;
  /** Where the object was allocated. */
  stack: number;
  definition: Site | null;
  /** Whether that is in a file of the user's. */
  isUsers: boolean;
}
