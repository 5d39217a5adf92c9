import { expect, it } from "vitest";
import { leakAt } from "../../../test/support/reports";
import type { Holder } from "../model/holder";
import type { NativeOrigin } from "../model/native";
import { describeMakers } from "./native";

const heldBy = (kind: Holder["kind"]) =>
  leakAt("/work/app.py:3 main", 56, {
    holder: { kind, path: [], definition: null, entries: null, entriesPerIteration: null, ceiling: null },
    types: [{ type: "int", count: 9, bytes: 252, countPerIteration: 1 }],
  });

function origin(share: number, ...names: (string | null)[]): NativeOrigin {
  const frame = { library: "libgeo.so", offset: 0x1f, package: { name: "geo", version: "1.2" } };
  return {
    site: null,
    nativeStack: names.map((name) => ({ ...frame, function: name })),
    madeIn: 0,
    calledFrom: null,
    bytes: 1,
    share,
  };
}

it("adds up the callers of one function", () => {
  expect(describeMakers(heldBy("native"), [origin(0.5, "read(int)", "open"), origin(0.45, "read(int)", "seek")])).toBe(
    "The int objects were made in `read`, in `libgeo.so` (geo 1.2).",
  );
});

it("gives shares where no one function made nearly all, and is silent about a trifle", () => {
  expect(describeMakers(heldBy("native"), [origin(0.61, "read"), origin(0.29, "write")])).toBe(
    "Of this memory, about 60% was made in `read`, in `libgeo.so` (geo 1.2), and about 30% in `write`, in `libgeo.so` (geo 1.2).",
  );
  expect(describeMakers(heldBy("native"), [origin(0.05, "read")])).toBeNull();
});

it("names only the library where the memory is spread over its functions", () => {
  expect(
    describeMakers(
      heldBy("native"),
      ["a", "b", "c"].map((name) => origin(0.2, name)),
    ),
  ).toBe("Of this memory, about 60% was made in several functions of `libgeo.so` (geo 1.2).");
});

it("names another package that asked for the objects", () => {
  const made = { ...origin(1, "new_array"), calledFrom: 1 };
  made.nativeStack.push({ library: "json.so", function: "encode", offset: 1, package: null });
  expect(describeMakers(heldBy("native"), [made])).toMatch(/\(geo 1\.2\), called from `encode`, in `json\.so`\.$/);
});

it("gives a stripped function's offset and its nearest named caller", () => {
  expect(describeMakers(heldBy("native"), [origin(1, null, null, "GEO_buffer")])).toContain(
    "an unnamed function at `libgeo.so+0x1f` (geo 1.2), under `GEO_buffer`.",
  );
});

it("does not point at a library for what a Python container holds", () => {
  expect(describeMakers(heldBy("path"), [origin(1, "read")])).toBeNull();
});
