import { expect, it } from "vitest";
import type { Growth } from "../core/model/report";
import { gateFailure, parseBytes } from "./leak-gate";

const leaking = (bytesPerIteration: number | null) =>
  ({ verdict: "leak", leak: { bytesPerIteration, bytesPerSecond: 10 } as Growth }) as const;

it("fails a leak only when asked, and only over the budget", () => {
  expect(gateFailure(leaking(56), {})).toBeNull();
  expect(gateFailure(leaking(56), { failOnLeak: true })).toMatch(/\+56 B \/ iteration/);
  expect(gateFailure(leaking(56), { failOnLeak: true, budget: 56 })).toBeNull();
  expect(gateFailure(leaking(57), { failOnLeak: true, budget: 56 })).toMatch(/over the budget of 56 B/);
  expect(gateFailure({ verdict: "inconclusive", leak: null }, { failOnLeak: true })).toBeNull();
});

it("does not let a leak with no loop slip under a budget per iteration", () => {
  expect(gateFailure(leaking(null), { failOnLeak: true, budget: 1e9 })).toMatch(/--step/);
});

it("reads sizes, and refuses the rest", () => {
  expect(["0", "512", "1.5 KiB", "2mb"].map(parseBytes)).toEqual([0, 512, 1536, 2e6]);
  for (const text of ["", "-1", "1e3", "4 parsecs", "1constructor"])
    expect(() => parseBytes(text)).toThrow(/Give bytes/);
});
