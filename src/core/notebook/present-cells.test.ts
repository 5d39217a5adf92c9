import { expect, it } from "vitest";
import { cellName } from "../model/source";
import { findPresentCells, type PresentCell } from "./present-cells";

const recorded = (ids: (string | null)[]) =>
  ids.map((id, at) => ({
    file: cellName("a.ipynb", at + 1),
    key: `k${at}`,
    id,
    version: at,
    firstLine: 1,
    lastLine: 1,
  }));
const places = (ids: (string | null)[], present: Partial<PresentCell>[]) => {
  const cells = present.map((cell) => ({ id: null, handle: null, checksum: -1, ...cell }));
  const found = findPresentCells(recorded(ids), cells);
  return recorded(ids).map(({ file }) => found.get(file));
};

it("follows a cell that is both moved and edited by its id, or by its handle", () => {
  expect(places(["a", "b"], [{ id: "b" }, { id: "new" }, { id: "a" }])).toEqual([2, 0]);
  expect(places([null, null], [{ handle: "k1" }, { handle: "k0" }])).toEqual([1, 0]);
});

it("follows a cell with no id by its text, and else by its number", () => {
  expect(places([null, null, null], [{ checksum: 2 }, {}, { checksum: 0 }])).toEqual([2, 1, 0]);
});

it("does not hand a deleted cell's marks to the cell that took its place", () => {
  expect(places(["a", "b"], [{ id: "new" }, { id: "b" }])).toEqual([undefined, 1]);
  expect(places([null, null], [{ checksum: 1 }])).toEqual([undefined, 0]);
});
