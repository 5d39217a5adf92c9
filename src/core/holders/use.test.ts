import { describe, expect, it } from "vitest";
import type { Inspection, Place, RecordedPath, RecordedStep, SourceFunction, SourceUse } from "../model/inspection";
import type { Phase } from "../model/phase";
import type { Run } from "../model/run";
import { StackTable } from "../model/stacks";
import type { Suspect } from "./suspect";
import { useOf } from "./use";

// `main` calls `load` on line 30, whose loop on lines 10 to 14 calls `parse`, which allocates.
const file = "/work/app.py";
const at = (name: string, line: number): Place => ({ file, line, function: name });
const stacks = new StackTable();
const GROWING = [at("<module>", 50), at("main", 30), at("load", 12), at("parse", 3)].reduce(
  (parent, place) => stacks.internStack(parent, stacks.internFrame({ ...place, isUser: true })),
  0,
);
const LOOP = { ...at("load", 10), endLine: 14, kind: "loop" } as Phase;
const CALLS = { ...at("load", 8), endLine: 16, kind: "calls" } as Phase;

const called = (name: string, callers: Place[], isHook = false): SourceFunction => ({
  file,
  function: name,
  callers,
  isHook,
});
const FUNCTIONS = [
  called("train", [at("main", 31)]),
  called("batches", [at("train", 21), at("batches", 61)]),
  called("prepare", [at("main", 29)]),
  called("fetch", [at("load", 13), at("main", 32)]),
  called("wrap", [at("main", 30)]),
  called("unused", []),
  called("__getitem__", [], true),
];

const suspectIn = (phase: Phase, rest: Partial<Suspect>) =>
  ({ run: { stacks } as Run, stacks: new Map([[GROWING, {}]]), phase, ...rest }) as unknown as Suspect;

function judge(uses: [SourceUse["kind"], Place][] | null, phase = LOOP, rest: Partial<RecordedPath> = {}, more = {}) {
  const steps = [{ text: "rows", isUsers: true }, { text: "[…]" }] as RecordedStep[];
  const path = { root: "module", steps, uses: uses?.map(([kind, place]) => ({ kind, ...place })) ?? null, ...rest };
  const suspect = suspectIn(phase, more);
  const inspection = { functions: FUNCTIONS, stacks: new Map() } as Inspection;
  return useOf(suspect, { path: path as RecordedPath, grows: 0, weight: 1 }, inspection).kind;
}

describe("beside a loop", () => {
  it.each<[SourceUse["kind"], string, number, string]>([
    ["read", "load", 15, "read"],
    ["read", "main", 33, "read"],
    ["read", "batches", 60, "read"],
    ["read", "wrap", 40, "read"],
    ["lookup", "train", 22, "read"],
    ["lookup", "__getitem__", 70, "read"],
    ["return", "load", 15, "read"],
    ["return", "load", 13, "read"],
    ["method", "main", 33, "unclear"],
    ["lookup", "load", 13, "looked-up"],
    ["lookup", "parse", 4, "looked-up"],
    ["lookup", "fetch", 80, "looked-up"],
    ["read", "load", 13, "unread"],
    ["read", "parse", 4, "unread"],
    ["read", "main", 28, "unread"],
    ["read", "prepare", 90, "unread"],
    ["read", "unused", 95, "unread"],
    ["return", "train", 25, "unread"],
    ["result", "load", 12, "unread"],
    ["peek", "main", 33, "unread"],
    ["add", "main", 33, "unread"],
  ])("a %s in %s, line %i, is %s", (kind, name, line, expected) => {
    expect(judge([[kind, at(name, line)]])).toBe(expected);
  });
});

it("does not take another handler for later code", () => {
  expect(judge([["lookup", at("__getitem__", 70)]], CALLS)).toBe("looked-up");
  expect(judge([["read", at("__getitem__", 70)]], CALLS)).toBe("unclear");
  expect(judge([["return", at("load", 15)]], CALLS)).toBe("unread");
  expect(judge([["read", at("main", 33)]], CALLS)).toBe("read");
});

it("takes a hook that was called in turn with the phase for a part of it", () => {
  const beside = { beside: [{ ...CALLS, function: "__getitem__" }] };
  expect(judge([["read", at("__getitem__", 70)]], CALLS, {}, beside)).toBe("unread");
});

it("excuses a field that nothing reads, until it dwarfs those that are read", () => {
  const pathWith = (uses: SourceUse[]) =>
    ({ root: "module", steps: [{ text: "rows", isUsers: true }, { text: "[…]" }], uses }) as RecordedPath;
  const read = {
    types: [{ bytes: 1000 }],
    held: [{ path: pathWith([{ kind: "read", ...at("main", 33) }]), share: 1 }],
  };
  const inspection = { functions: FUNCTIONS, stacks: new Map([[1, read]]) } as Inspection;
  const useFor = (bytes: number) =>
    useOf(suspectIn(LOOP, { bytes }), { path: pathWith([]), grows: 0, weight: 1 }, inspection).kind;
  expect([useFor(2000), useFor(20_000)]).toEqual(["read", "unread"]);
});

it("takes the value of the statement that ran the phase for its product", () => {
  const comprehension: Phase = { ...LOOP, kind: "comprehension" };
  expect(judge([["result", at("main", 30)]], CALLS)).toBe("read");
  expect(judge([["result", at("load", 10)]], comprehension)).toBe("read");
  expect(judge([], comprehension, { root: "temporary" })).toBe("read");
});

it("does not excuse what the entries merely pin", () => {
  const steps = [{ text: "errors" }, { text: "[…]" }, { text: ".__traceback__" }] as RecordedStep[];
  for (const pin of [{ hasGraph: true }, { hasArrayView: true }, { hasTensorView: true }, { steps }])
    expect(judge([["read", at("main", 33)]], LOOP, pin)).toBe("pinned");
});

it("tells a library's container, and one whose source was not read", () => {
  expect(judge([], LOOP, { steps: [{ text: "linecache" }, { text: ".cache" }] as RecordedStep[] })).toBe("library");
  expect(judge(null)).toBe("unknown");
});
