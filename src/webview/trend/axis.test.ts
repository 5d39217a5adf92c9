import { expect, it } from "vitest";
import type { Timeline } from "../../core/model/charts";
import { axisFor, formatMoment } from "./axis";

function timeline(iterations: number[] | null, timed = true): Timeline {
  const traced = { python: [], native: [], device: [] };
  return { timed, times: [0, 1, 2, 3, 4, 5], iterations, traced, resident: null };
}

it("leaves imports and clean-up off the iteration axis", () => {
  expect(axisFor(timeline([0, 0, 0, 5, 9, 9]), "iteration")).toEqual({
    kind: "iteration",
    positions: [0, 5, 9],
    snapshots: [2, 3, 4],
  });
});

it("begins after the first iteration where there are snapshots enough, but keeps an import's step 0", () => {
  expect(axisFor(timeline([0, 0, 1, 2, 4, 8]), "iteration").positions).toEqual([1, 2, 4, 8]);
  expect(axisFor(timeline([0, 1, 2, 3, 4, 5], false), "iteration").positions[0]).toBe(0);
});

it("falls back to the measure that the run has", () => {
  expect(axisFor(timeline(null), "iteration").kind).toBe("time");
  expect(axisFor(timeline([0, 0, 0, 0, 0, 0]), "iteration").kind).toBe("time");
  expect(axisFor(timeline([0, 1, 2, 3, 4, 5], false), "time").kind).toBe("iteration");
  expect(axisFor(timeline(null, false), "time")).toMatchObject({ kind: "snapshot", positions: [1, 2, 3, 4, 5, 6] });
});

it("names a moment finely enough to tell snapshots apart", () => {
  expect([0.256, 12.44, 200, 7_260].map(formatMoment)).toEqual(["0.26 s", "12.4 s", "3 min 20 s", "2 h 1 min"]);
});
