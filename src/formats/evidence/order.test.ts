import { expect, it } from "vitest";
import { inOrderTaken } from "./order";

it.each([
  ["numbers, whatever the times", { "10.dump": 1, "2.dump": 2 }, ["2.dump", "10.dump"]],
  ["the words of a pair that was copied", { "x/after.dump": 1, "x/before.dump": 2 }, ["x/before.dump", "x/after.dump"]],
  ["times", { "after_load.dump": 2, "later.dump": 3, "warm.dump": 1 }, ["warm.dump", "after_load.dump", "later.dump"]],
  ["nothing", { "b.log": undefined, "a.log": undefined }, ["b.log", "a.log"]],
])("orders files by %s", (_, times, expected) => {
  const files = Object.entries(times).map(([path, writtenAt]) => ({ path, writtenAt }));
  expect(inOrderTaken(files).map(({ path }) => path)).toEqual(expected);
});
