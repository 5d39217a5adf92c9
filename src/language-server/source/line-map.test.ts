import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mapLines } from "./line-map";

const BEFORE = ["import x", "", "def f(item):", "    kept.append(item)", "    return item", "", "f(1)"];
const find = (after: string[], line = 4) => mapLines(BEFORE, after).find(line);

describe("mapLines", () => {
  it("tells an untouched text from an edited one", () => {
    expect(mapLines(BEFORE, [...BEFORE]).edited).toBe(false);
    expect(mapLines(BEFORE, BEFORE.with(0, "import y")).edited).toBe(true);
  });

  it("follows a line that is indented under a new one", () => {
    const after = BEFORE.toSpliced(3, 1, "    with lock:", "        kept.append(item)");
    expect(find(after)).toEqual({ line: 5, deleted: false });
  });

  it("follows a line that is rewritten, among new ones", () => {
    const after = BEFORE.toSpliced(3, 1, "    # Only its id.", "    kept.append(item.id)", "    log(1)");
    expect(find(after)).toEqual({ line: 5, deleted: false });
  });

  it("follows a function that is moved", () => {
    const before = ["def a():", "  one()", "def b():", "  two()", "  three()", "  four()"];
    const after = [...before.slice(2), ...before.slice(0, 2)];
    expect(mapLines(before, after).find(2)).toEqual({ line: 6, deleted: false });
  });

  it("says where a deleted line was", () => {
    expect(find(BEFORE.toSpliced(3, 1))).toEqual({ line: 4, deleted: true });
    expect(find([""])).toMatchObject({ line: 1 });
  });

  it("tells equal lines apart by their surroundings", () => {
    const before = ["def a():", "  grow()", "def b():", "  grow()"];
    const map = mapLines(before, ["# New.", "def a():", "  grow()", "", "def b():", "  grow()", "b()"]);
    expect([map.find(2).line, map.find(4).line]).toEqual([3, 6]);
  });

  it("finds every surviving line after any insertions and deletions", () => {
    const edits = fc.array(fc.record({ keep: fc.boolean(), added: fc.nat(2) }), { minLength: 1, maxLength: 60 });
    const property = fc.property(edits, (plan) => {
      const before = plan.map((_, index) => `old_${index}`);
      const after = plan.flatMap(({ keep, added }, index) => [
        ...Array(added).fill("pass"),
        ...(keep ? [`old_${index}`] : []),
      ]);
      const map = mapLines(before, after);
      for (const [index, { keep }] of plan.entries()) {
        if (keep) expect(after[map.find(index + 1).line - 1]).toBe(before[index]);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});
