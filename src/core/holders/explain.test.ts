import { describe, expect, it } from "vitest";
import { ChangeLog } from "../model/change-log";
import type { Inspection, Occasion, RecordedPath, RecordedStep, StackContents } from "../model/inspection";
import type { Phase } from "../model/phase";
import type { RecordedProcess, Run } from "../model/run";
import { StackTable } from "../model/stacks";
import { censusOf, explainHolder, pinningStacks } from "./explain";
import { largestHoldersOf } from "./largest";
import type { Suspect } from "./suspect";

const stacks = new StackTable();
const stackAt = (file: string, line: number) =>
  stacks.internStack(0, stacks.internFrame({ file, line, function: "f", isUser: true }));
const [GROWING, OTHER] = [stackAt("/work/app.py", 7), stackAt("/work/app.py", 3)];

function step(text: string, type: string, rest: Partial<RecordedStep> = {}): RecordedStep {
  const blank = { isEntry: false, isNew: false, isNative: false, repeats: 1, entries: null, limit: null, stack: 0 };
  return { text, type, ...blank, definition: null, isUsers: false, ...rest };
}
const entry = (type = "bytes", rest: Partial<RecordedStep> = {}) =>
  step("[…]", type, { isEntry: true, isNew: true, ...rest });

function path(steps: RecordedStep[], rest: Partial<RecordedPath> = {}): RecordedPath {
  return {
    root: "module",
    steps,
    endsAtOwner: false,
    hasGraph: false,
    hasTensorView: false,
    hasArrayView: false,
    uses: null,
    pinnedKey: null,
    ...rest,
  };
}
const list = (name: string, rest: Partial<RecordedStep> = {}) =>
  path([step(name, "list", { entries: 1000, ...rest }), entry()]);

/** At the end of 1,000 iterations, each of which kept one block of 100 bytes. */
function inspection(held: [RecordedPath, number][], contents: Partial<StackContents> = {}, rest = {}): Inspection {
  const types = [{ type: "bytes", count: 1000, bytes: 100_000 }];
  const shares = held.map(([path, share]) => ({ path, share }));
  const facts = { time: 10, cutShort: null, complete: true, budget: 3, guppySkipped: false, objects: 50_000 };
  return {
    ...facts,
    method: "gc",
    programRunning: true,
    collectorEnabled: true,
    census: types,
    graphs: [],
    occasion: "growth",
    largest: [],
    functions: [],
    stacks: new Map([
      [GROWING, { blocks: 1000, types, held: shares, garbage: 0, spare: 0, unreferenced: 0, ...contents }],
    ]),
    ...rest,
  };
}

function processWith(inspections: Inspection[]): RecordedProcess {
  return { pid: 1, inspections, samples: [{ time: 10 }], memoryLimit: { bytes: 2 ** 30 } } as RecordedProcess;
}

function explain(inspections: Inspection | Inspection[], rest: Partial<Suspect> = {}) {
  return explainHolder({
    run: { stacks } as Run,
    process: processWith([inspections].flat()),
    memory: "python",
    stacks: new Map([[GROWING, { bytes: 80_000, blocks: 800 }]]),
    bytes: 100_000,
    blocksPerIteration: 1,
    iterationsAt: (time) => 100 * time,
    ...rest,
  });
}

describe("the container that grows", () => {
  it("is where old objects end, with its rate and its types", () => {
    const steps = [step("app", "App"), step(".cache", "dict", { entries: 1000 }), entry("Row"), step(".body", "bytes")];
    const { heldBy, holder, types, trend, explanation } = explain(inspection([[path(steps), 1]]));
    expect([heldBy, trend]).toEqual(["app.cache[…].body", null]);
    expect(holder?.path.map(({ grows }) => grows)).toEqual([false, true, false, false]);
    expect(holder).toMatchObject({ entries: 1000, entriesPerIteration: 1, ceiling: null });
    expect(types).toEqual([{ type: "bytes", count: 1000, bytes: 100_000, countPerIteration: 1 }]);
    expect(explanation).toBe("app.cache holds it, with 1,000 entries.");
  });

  it("is the inner list, where the outer dict stopped gaining keys", () => {
    const groups = path([step("groups", "dict", { entries: 3 }), entry("list", { entries: 333 }), entry()]);
    expect(explain(inspection([[groups, 1]])).explanation).toBe("groups[…] holds it, with 333 entries.");
  });

  it("is the outer one, where each entry is a list of one", () => {
    const steps = [step("extras", "dict", { entries: 1000 }), entry("list", { entries: 1, isNew: false }), entry()];
    expect(explain(inspection([[path(steps), 1]])).explanation).toBe("extras holds it, with 1,000 entries.");
  });

  it("has no length when it is a chain", () => {
    const chain = path([step("head", "tuple", { entries: 2 }), entry("tuple", { text: "[0]…", repeats: 400 })]);
    expect(explain(inspection([[chain, 1]])).holder).toMatchObject({ entries: null, entriesPerIteration: null });
  });

  it.each([
    ["table", [step("table", "pandas.DataFrame"), step("._mgr", "BlockManager"), step(".blocks", "list")]],
    ["done", [step("done", "_asyncio.Future"), step(".<list>", "list")]],
    ["cached", [step("cached", "function"), step(".clear", "method"), step(".__self__", "dict")]],
  ])("goes by the name of its whole: %s", (name, steps) => {
    expect(explain(inspection([[path([...steps, entry()]), 1]])).heldBy).toBe(name);
  });

  it("is marked at the user's own name for its owner", () => {
    const [own, library] = [12, 170].map((line) => ({ file: "f.py", line }));
    const event = step("stop", "Event", { definition: own, isUsers: true });
    const waiters = step("._waiters", "collections.deque", { entries: 1000, definition: library });
    expect(explain(inspection([[path([event, waiters, entry()]), 1]])).holder?.definition).toEqual(own);
  });

  it("gets no rate from entries that were there beforehand, until two inspections give one", () => {
    const at = (time: number, entries: number) => inspection([[list("rows", { entries }), 1]], {}, { time });
    expect(explain(at(10, 51_000)).holder?.entriesPerIteration).toBeNull();
    expect(explain([at(5, 50_500), at(10, 51_000)]).holder?.entriesPerIteration).toBe(1);
  });

  it("is a cache whose values pin its keys, before the larger caches that those keys fill", () => {
    const filled = path([step("traces", "Cache", { entries: 9000 }), entry("Trace", { text: ".<cache>[…]" })]);
    const pinned = { ...list("compiled"), pinnedKey: { type: "functools.partial", stack: OTHER } };
    const found = inspection([
      [filled, 0.95],
      [pinned, 0.05],
    ]);
    expect(explain(found).explanation).toMatch(/^compiled holds.*partial made at app.py:3.*More is held by traces/);
    expect([...pinningStacks(processWith([found]))]).toEqual([OTHER]);
  });
});

describe("a limit", () => {
  it("bounds a container that is still filling", () => {
    const { trend, holder, hint } = explain(inspection([[list("recent", { limit: 4000 }), 1]]));
    expect([trend, holder?.ceiling, hint]).toEqual(["bounded", { entries: 4000, bytes: 400_000 }, null]);
  });

  it("is none where memory would run out first", () => {
    const { trend, explanation } = explain(inspection([[list("recent", { limit: 1e9 }), 1]]));
    expect([trend, explanation]).toEqual([null, expect.stringContaining("memory would run out before then")]);
  });

  it("is none where the entries swell", () => {
    const full = inspection([[list("recent", { entries: 4, limit: 4 }), 1]]);
    expect(explain(full, { stacks: new Map([[GROWING, { bytes: 80_000, blocks: 2 }]]) }).trend).toBeNull();
  });

  it("does not excuse a smaller container that has none", () => {
    const both = inspection([
      [list("recent", { limit: 4000 }), 0.8],
      [list("archive"), 0.2],
    ]);
    expect(explain(both)).toMatchObject({ trend: null, explanation: "archive holds it, with 1,000 entries." });
  });
});

describe("one cause", () => {
  const held = (...tail: RecordedStep[]) =>
    path([step("<ValueError held by native code>", "ValueError", { isNew: true, stack: OTHER }), ...tail], {
      root: "native",
    });
  const definition = { file: "/work/app.py", line: 25 };
  const local = (rest: Partial<RecordedStep>) =>
    step(" local problem", "core.Error", { isNew: true, isUsers: true, definition, ...rest });

  it("is all that the same rootless objects keep, and a variable that closes their cycle is named", () => {
    const cycle = explain(
      inspection([
        [held(), 0.6],
        [held(local({ isNative: true })), 0.4],
      ]),
    );
    expect(cycle).toMatchObject({
      heldBy: "native code",
      holder: { definition },
      hint: expect.stringContaining("del"),
    });
    expect(cycle.explanation).not.toContain("cannot help");
    const plain = explain(inspection([[held(local({})), 1]]));
    expect(plain).toMatchObject({ cause: cycle.cause, hint: null });
    expect(plain.explanation).toContain("cannot help");
  });

  it("is all that a recursion keeps in its frames", () => {
    const frames = [25, 30].map((line) =>
      stacks.internFrame({ file: "/work/app.py", line, function: `f${line}`, isUser: true }),
    );
    const deep = Array.from({ length: 100 }).reduce(
      (stack: number, _, at) => stacks.internStack(stack, frames[at % 2] as number),
      0,
    );
    const concluded = (tail: RecordedPath) => {
      const walk = inspection([[tail, 1]]);
      walk.stacks.set(deep, walk.stacks.get(GROWING) as StackContents);
      return explain(walk, { stacks: new Map([[deep, { bytes: 4000, blocks: 1 }]]) });
    };
    const inFrame = (name: string) => path([step("f25()", "frame"), step(` local ${name}`, "str")], { root: "frame" });
    expect(concluded(inFrame("hello")).explanation).toContain(
      "f25 (app.py:25) → f30 (app.py:30) goes at least 50 rounds deep",
    );
    expect(concluded(inFrame("hello")).cause).toBe(concluded(inFrame("error")).cause);
    expect(concluded(list("nodes")).cause).toBe("nodes");
  });
});

describe("the largest holders", () => {
  const MIB = 2 ** 20;
  const listing = (occasion: Occasion, ...largest: [RecordedPath, number][]) =>
    inspection([], {}, { occasion, largest: largest.map(([path, bytes]) => ({ path, bytes })) });
  const rowsOf = (...walks: Inspection[]) =>
    largestHoldersOf({ processes: [processWith(walks)] } as Run)?.rows.map(({ path, bytes }) => [path, bytes / MIB]);
  const named = (...texts: string[]) => path(texts.map((text) => step(text, "list")));

  it("end where a library's own business begins", () => {
    const parts = listing(
      "peak",
      [named("orders", "._mgr"), 5 * MIB],
      [named("rows"), 8 * MIB],
      [named("orders", "._cache"), 4 * MIB],
    );
    expect(rowsOf(parts)).toEqual([
      ["orders", 9],
      ["rows", 8],
    ]);
  });

  it("are those of a death, or else of the highest peak", () => {
    const peaks = [listing("peak", [named("high"), 90 * MIB]), listing("peak", [named("low"), 70 * MIB])];
    expect(rowsOf(...peaks)).toEqual([["high", 90]]);
    expect(rowsOf(...peaks, listing("memory-error", [named("last"), 2 * MIB]))).toEqual([["last", 2]]);
  });

  it("are small only when the user asked", () => {
    expect(rowsOf(listing("peak", [named("rows"), MIB / 2]))).toBeUndefined();
    expect(rowsOf(listing("demand", [named("rows"), MIB / 2]))).toEqual([["rows", 0.5]]);
  });
});

describe("memory with no path", () => {
  it.each<[string, Partial<StackContents>, Partial<Inspection>, string | null, string | null]>([
    ["is native code's", { unreferenced: 1 }, {}, "native code", null],
    ["is garbage", { garbage: 1 }, {}, null, "garbage"],
    ["leaks when nothing collects it", { garbage: 1 }, { collectorEnabled: false }, null, null],
    ["proves nothing once the program has returned", { garbage: 1 }, { programRunning: false }, null, null],
    ["is bounded on a free list", { spare: 1 }, {}, null, "bounded"],
    ["is unknown after a walk that was cut short", {}, { cutShort: "time", complete: false }, null, null],
  ])("%s", (_, contents, facts, heldBy, trend) => {
    expect(explain(inspection([], contents, facts))).toMatchObject({ heldBy, trend });
  });

  it("takes no type from the few other objects that the same line made", () => {
    const types = [{ type: "dict", count: 6, bytes: 1400 }];
    const stray = path([step("<type held by native code>", "type", { isNew: true })], { root: "native" });
    const evidence = explain(inspection([[stray, 0.01]], { types, unreferenced: 0.99 }));
    expect(evidence.types).toEqual([]);
    expect(evidence.explanation).toContain("No Python object refers to these blocks");
  });

  it.each([
    ["may be in a dict that the phase's caller is filling", 36_000, { heldBy: null, use: "unclear" }],
    ["is not in the arguments of a request in flight", 232, { heldBy: "native code", use: "unread" }],
  ])("%s", (_, bytes, expected) => {
    const phase = { kind: "calls", file: "/work/app.py", line: 6, endLine: 8, function: "f" } as Phase;
    const called = stacks.internStack(OTHER, stacks.internFrame({ ...stacks.framesOf(GROWING)[0] }));
    const walk = inspection([], { unreferenced: 1 });
    const lost = walk.stacks.get(GROWING);
    walk.stacks = new Map([
      [called, lost],
      [OTHER, { ...lost, blocks: 1, types: [{ type: "dict", count: 1, bytes: 64 }] }],
    ]);
    const changes = new ChangeLog();
    changes.add(changes.newSlot(OTHER, 0), bytes, 2);
    changes.endSample();
    const process = { ...processWith([walk]), changes };
    expect(
      explain(walk, { process, phase, stacks: new Map([[called, { bytes: 80_000, blocks: 800 }]]) }),
    ).toMatchObject(expected);
  });

  it("says why no holder is known", () => {
    expect(explain([])).toMatchObject({ heldBy: null, holder: null, types: [], trend: null, use: "unknown" });
    expect(explain([]).whyNoHolder).toContain("never inspected");
    expect(explain(inspection([], {}, { cutShort: "time", complete: false })).whyNoHolder).toContain(
      "part of the heap",
    );
  });
});

describe("of several inspections", () => {
  it("names a holder that became garbage only once a library's calls were over", () => {
    const steps = [step("<Model, now unreachable>", "Model"), step(".outputs", "list", { entries: 1000 }), entry()];
    const walk = inspection([[path(steps, { root: "garbage" }), 1]]);
    const phase = { kind: "calls", file: "/work/app.py", line: 5, endLine: 8, function: "f" } as Phase;
    expect(explain(walk, { phase, until: 9 })).toMatchObject({
      trend: null,
      cause: "<Model, now unreachable>.outputs",
    });
    expect(explain(walk, { phase, until: 11 }).trend).toBe("garbage");
  });

  it("takes the one from before the loop's variables were gone", () => {
    const atExit = inspection([], { garbage: 1 }, { time: 11, programRunning: false });
    expect(explain([inspection([[list("rows"), 1]]), atExit]).heldBy).toBe("rows[…]");
    const run = { processes: [processWith([inspection([], {}, { objects: 7 }), atExit])] } as Run;
    expect(censusOf(run)?.objects).toBe(7);
  });

  it("takes a whole one over an earlier one that was cut short, though that saw more stacks", () => {
    const short = inspection([], {}, { time: 5, cutShort: "time" });
    short.stacks.set(OTHER, short.stacks.get(GROWING) as StackContents);
    const growth = new Map([
      [GROWING, { bytes: 1000, blocks: 800 }],
      [OTHER, { bytes: 9000, blocks: 1 }],
    ]);
    expect(explain([short, inspection([[list("rows"), 1]])], { stacks: growth }).heldBy).toBe("rows[…]");
  });

  it("says when the last was long before the end, or cut short", () => {
    const early = inspection([[list("rows", { entries: 600 }), 1]], {}, { time: 6, cutShort: "time" });
    expect(explain(early).explanation).toMatch(/600 entries at iteration 600\. .*used up its 3 s after 50,000 objects/);
  });
});

it("gives a type no rate from a walk that fell short", () => {
  const rateAfter = (cutShort: Inspection["cutShort"]) =>
    explain(inspection([[list("rows"), 1]], {}, { cutShort })).types[0].countPerIteration;
  expect([rateAfter(null), rateAfter("time")]).toEqual([1, null]);
});
