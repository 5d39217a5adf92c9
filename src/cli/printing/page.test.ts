import { expect, it } from "vitest";
import { Page } from "./page";

it("wraps under the lead, and keeps a long path whole", () => {
  const page = new Page({ width: 40, colour: false });
  page.add(`one two three four five six seven eight ${"/x".repeat(25)} end`, { lead: "  - " });
  expect(page.toString()).toBe(`  - one two three four five six seven\n    eight\n    ${"/x".repeat(25)}\n    end\n`);
});

it("lets no control character through but its own colours", () => {
  const page = new Page({ width: null, colour: true });
  page.add("a\x1b[2Jb\nc\x9bd\u202ee", { style: "red" });
  page.table([
    ["x\ry", "1"],
    ["z", "2"],
  ]);
  expect(page.toString()).toBe("\x1b[1;31ma [2Jb c d e\x1b[0m\n  x y  1\n  z    2\n");
});
