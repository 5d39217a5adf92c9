// What to do about a leak of a known kind. To add one, add a row here and a case to hints.test.ts.

import type { Holder } from "../model/holder";
import type { MemoryKind } from "../model/run";

/** What the inspection showed about one finding. */
export interface Clues {
  kind: Holder["kind"];
  memory: MemoryKind;
  /** The whole path, as `Store.BAD_KEY.__traceback__.tb_next….tb_frame local upload`. Empty where there is none. */
  path: string;
  /** The types of the objects along it. */
  pathTypes: string[];
  /** The type of the object that grows, and of the one that it belongs to. */
  container: string;
  containerOwner: string;
  /** The types that grow, the largest first. */
  types: string[];
  /** False where one object swells, or is replaced by a larger one. */
  gainsEntries: boolean;
  hasGraph: boolean;
  hasTensorView: boolean;
  keyIsPinned: boolean;
  collectorEnabled: boolean;
  isRecursion: boolean;
  isHiddenCycle: boolean;
}

interface Hint {
  name: string;
  when(clues: Clues): boolean;
  text: string;
}

const LRU_CACHE = "functools._lru_cache_wrapper";
const passes = (clues: Clues, type: RegExp) => clues.pathTypes.some((name) => type.test(name));

/** The first match wins, so the more specific come first. */
export const HINTS: readonly Hint[] = [
  {
    name: "collector off",
    when: (clues) => clues.kind === "garbage" && !clues.collectorEnabled,
    text: "Call gc.enable(), or gc.collect() now and then, or break the cycle with a weak reference.",
  },
  {
    name: "recursion that never returns",
    when: (clues) => clues.isRecursion,
    text: "Every level keeps its variables until the innermost returns. Repeat with a loop instead of a call.",
  },
  {
    name: "cycle through an extension's object",
    when: (clues) => clues.isHiddenCycle,
    text: "Break the cycle: del that variable before its function ends, in a finally block if it raises.",
  },
  {
    name: "loss kept with its graph",
    when: (clues) => clues.hasGraph,
    text: "The tensor is kept with its autograd graph. Keep loss.item() or tensor.detach() instead.",
  },
  {
    name: "JAX cache keyed by a new function",
    when: (clues) => clues.keyIsPinned && clues.path.startsWith("jax."),
    text:
      "JAX caches by function, and gets a new one on each call. " +
      "Make the function once, or wrap the whole step in jax.jit and reuse that.",
  },
  {
    name: "weak key held by its value",
    when: (clues) => clues.keyIsPinned,
    text: "The values of this WeakKeyDictionary refer to their keys, so no entry ever goes. Refer to the key weakly.",
  },
  {
    name: "cache on a method",
    when: (clues) => clues.container === LRU_CACHE && ["type", "property"].includes(clues.containerOwner),
    text:
      "A cache on a method keeps every self that it was called with. " +
      "Give it a maxsize, or cache per instance, as functools.cached_property does.",
  },
  {
    name: "cache with no limit",
    when: (clues) => clues.container === LRU_CACHE,
    text: "This cache keeps every result. Give it a limit: @functools.lru_cache(maxsize=…).",
  },
  {
    name: "unclosed figures",
    when: (clues) => clues.path.includes("Gcf.figs"),
    text: "pyplot keeps every figure until it is closed. Call plt.close(figure) when you are done with it.",
  },
  {
    name: "view that pins its base",
    when: (clues) => clues.gainsEntries && clues.path.endsWith(".base") && clues.pathTypes.at(-1) === "numpy.ndarray",
    text: "A slice is a view, and keeps the whole array that it was cut from. Keep array[…].copy() instead.",
  },
  {
    name: "tensor view that pins its base",
    when: (clues) => clues.gainsEntries && clues.hasTensorView,
    text: "A slice of a tensor is a view, and keeps the whole of it. Keep tensor[…].clone() instead.",
  },
  {
    name: "session never flushed",
    when: (clues) => passes(clues, /^sqlalchemy\.orm\..*Session$/) && /\.(_new|_deleted|_modified)\b/.test(clues.path),
    text: "A session keeps new and changed objects until it is flushed. Flush or commit in batches.",
  },
  {
    name: "finalizer that never runs",
    when: (clues) => clues.path.startsWith("weakref.finalize._registry"),
    text:
      "A finalizer keeps its function and arguments until its object dies. " +
      "Neither may refer to that object; call detach() on one that is no longer needed.",
  },
  {
    name: "cycle over a stream",
    when: (clues) => passes(clues, /^itertools\.cycle$/),
    text: "itertools.cycle keeps every item, to give it again. Use a generator instead: `while True: yield from source`.",
  },
  {
    name: "tee left behind",
    when: (clues) => passes(clues, /^itertools\._tee$/),
    text: "itertools.tee keeps every item until all of its iterators have read it. Drop the one that lags.",
  },
  {
    name: "logger for each job",
    when: (clues) => clues.path.includes(".loggerDict"),
    text: "Loggers are never freed. Use a fixed name, and pass what varies with logging.LoggerAdapter or extra=.",
  },
  {
    name: "handler added again and again",
    when: (clues) => clues.path.includes(".handlers[") && passes(clues, /^logging\.\w*Logger$/),
    text: "Each addHandler call adds one more. Add the handler once, or call removeHandler and close it.",
  },
  {
    name: "exception raised again",
    when: (clues) => clues.container === "traceback" && clues.path.includes(".tb_next…"),
    text: "Raising one exception object again lengthens its traceback, with every frame's variables. Raise a new one.",
  },
  {
    name: "exception kept with its traceback",
    when: (clues) => clues.path.includes(".__traceback__"),
    text: "A kept exception keeps the variables of every frame it passed. Keep str(error), or drop __traceback__.",
  },
  {
    name: "atexit callback",
    when: (clues) => /^atexit[.[]/.test(clues.path),
    text: "atexit keeps each callback, and a bound method keeps its instance. Call atexit.unregister when closing.",
  },
  {
    name: "threads that never end",
    when: (clues) => /^threading\._active\b/.test(clues.path),
    text: "These threads never end. Tell each to stop and join it, or share one pool.",
  },
  {
    name: "tasks left waiting",
    when: (clues) => /\._(waiters|getters|putters|scheduled)\b/.test(clues.path) && passes(clues, /^_?asyncio\./),
    text: "Tasks or timers are still waiting here. Cancel those that are no longer needed, as after asyncio.wait.",
  },
  {
    name: "mock's call history",
    when: (clues) => /(mock_calls|call_args_list|method_calls)\b/.test(clues.path),
    text: "A mock records every call. Call reset_mock() now and then, or use a plain stub.",
  },
  {
    name: "XML root keeps its children",
    when: (clues) => clues.container === "xml.etree.ElementTree.Element",
    text: "element.clear() leaves the element in its parent. Clear the root as well, or remove the element from it.",
  },
  {
    name: "stream never rewound",
    when: (clues) => /^_io\.(String|Bytes)IO$/.test(clues.container),
    text: "This stream keeps all that is written to it. Write to a file, or empty it with seek(0) and then truncate(): truncate(0) alone does not move the position.",
  },
  {
    name: "mutable default argument",
    when: (clues) => /\.__(kw)?defaults__\[/.test(clues.path),
    text: "A default argument is made once and shared by all calls. Default to None, and make the object inside.",
  },
  {
    name: "queue that fills faster than it drains",
    when: (clues) =>
      /^(_?queue|asyncio\.queues)\.\w*Queue$/.test(clues.containerOwner) || clues.container === "_queue.SimpleQueue",
    text: "The queue fills faster than it drains. Give it a maxsize, so that producers wait.",
  },
  {
    name: "device arrays kept",
    when: (clues) =>
      clues.memory === "device" && clues.kind === "path" && clues.types.some((type) => /^jax/.test(type)),
    text: "These arrays stay on the device. jax.device_get returns a copy on the host: keep that, and drop the original.",
  },
];

export function hintFor(clues: Clues): string | null {
  return HINTS.find((hint) => hint.when(clues))?.text ?? null;
}
