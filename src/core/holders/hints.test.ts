import { expect, it } from "vitest";
import { type Clues, HINTS, hintFor } from "./hints";

const PLAIN: Clues = {
  kind: "path",
  memory: "python",
  path: "results[…]",
  pathTypes: ["list", "bytes"],
  container: "list",
  containerOwner: "",
  types: ["bytes"],
  gainsEntries: true,
  hasGraph: false,
  hasTensorView: false,
  keyIsPinned: false,
  collectorEnabled: true,
  isRecursion: false,
  isHiddenCycle: false,
};
const LRU_CACHE = "functools._lru_cache_wrapper";
const VIEW = { path: "onsets[…].base", pathTypes: ["list", "numpy.ndarray", "numpy.ndarray"] };

/** By the name of the hint that the clues must get. */
const CASES: Record<string, Partial<Clues>> = {
  "collector off": { kind: "garbage", collectorEnabled: false },
  "recursion that never returns": { isRecursion: true, path: "main awaits retry()….__traceback__" },
  "cycle through an extension's object": { kind: "native", isHiddenCycle: true },
  "loss kept with its graph": { hasGraph: true },
  "JAX cache keyed by a new function": { keyIsPinned: true, path: "jax._src.pmap._cached_shard_map" },
  "weak key held by its value": { keyIsPinned: true },
  "cache on a method": { container: LRU_CACHE, containerOwner: "type" },
  "cache with no limit": { container: LRU_CACHE },
  "unclosed figures": { path: "matplotlib._pylab_helpers.Gcf.figs[…]" },
  "view that pins its base": VIEW,
  "tensor view that pins its base": { hasTensorView: true },
  "session never flushed": { path: "session._new[…]", pathTypes: ["sqlalchemy.orm.session.Session", "dict"] },
  "finalizer that never runs": { path: "weakref.finalize._registry[…]" },
  "cycle over a stream": { pathTypes: ["itertools.cycle"] },
  "tee left behind": { pathTypes: ["itertools._tee"] },
  "logger for each job": { path: "logging.Logger.manager.loggerDict[…]" },
  "handler added again and again": { path: "logging.root.handlers[…]", pathTypes: ["logging.RootLogger", "list"] },
  "exception raised again": { container: "traceback", path: "ERROR.__traceback__.tb_next….tb_frame" },
  "exception kept with its traceback": { path: "errors[…].__traceback__.tb_frame" },
  "atexit callback": { path: "atexit.<callbacks>[…]" },
  "threads that never end": { path: "threading._active[…]" },
  "tasks left waiting": { path: "stop._waiters[…]", pathTypes: ["asyncio.locks.Event", "collections.deque"] },
  "mock's call history": { path: "client._mock_mock_calls[…]" },
  "XML root keeps its children": { container: "xml.etree.ElementTree.Element" },
  "stream never rewound": { container: "_io.StringIO" },
  "mutable default argument": { path: "remember.__defaults__[0][…]" },
  "queue that fills faster than it drains": { containerOwner: "queue.Queue" },
  "device arrays kept": { memory: "device", types: ["jaxlib._jax.ArrayImpl"] },
};

it.each(HINTS)("gives the hint for $name, which no earlier row takes", ({ name, text }) => {
  expect(CASES[name], "Add a case for this hint.").toBeDefined();
  expect(hintFor({ ...PLAIN, ...CASES[name] })).toBe(text);
});

it.each<[string, Partial<Clues>]>([
  ["an ordinary list", {}],
  ["native code", { kind: "native", path: "", pathTypes: [], container: "" }],
  ["garbage that will be collected", { kind: "garbage", path: "" }],
  ["one array that is replaced by a longer one", { ...VIEW, gainsEntries: false }],
  ["the user's own list of handlers", { path: "app.handlers[…]", pathTypes: ["App", "list"] }],
  ["the user's own waiters", { path: "pool._waiters[…]", pathTypes: ["Pool", "list"] }],
  ["a variable whose name begins like a module's", { path: "atexit_jobs[…]" }],
])("gives none for %s", (_, clues) => {
  expect(hintFor({ ...PLAIN, ...clues })).toBeNull();
});
