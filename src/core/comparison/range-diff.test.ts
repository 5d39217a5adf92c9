import { expect, it } from "vitest";
import type { Charts, Timeline } from "../model/charts";
import { diffRange } from "./range-diff";

function charts(timeline: Partial<Timeline> = {}): Charts {
  const line = (number: number, bytes: number[], blocks: number[]) => {
    const site = { file: "a.py", line: number, function: "f", isUser: true };
    return { site, userSite: site, memory: "python" as const, bytes, blocks };
  };
  return {
    timeline: {
      timed: true,
      times: [1, 2, 5],
      iterations: [0, 0, 10],
      traced: { python: [900, 1000, 787], native: [0, 0, 30], device: [0, 0, 0] },
      resident: null,
      ...timeline,
    },
    lines: [line(1, [0, 0, 280], [0, 0, 10]), line(2, [400, 500, 0], [1, 1, 0]), line(3, [500, 500, 500], [1, 1, 1])],
    ...{ findings: {}, flames: {}, lanes: [], phases: [], devices: [], marks: [] },
  };
}

it("lists the lines that changed, the largest change first, and accounts for every traced byte", () => {
  expect(diffRange(charts(), 1, 2)).toMatchObject({
    seconds: 3,
    iterations: 10,
    tracedBytes: -183,
    residentBytes: null,
    lines: [
      { site: { line: 2 }, bytes: -500, blocks: -1, bytesPerIteration: -50 },
      { site: { line: 1 }, bytes: 280, blocks: 10, bytesPerIteration: 28 },
    ],
    otherBytes: 37,
  });
});

it("does not count the profiler's own growth as the program's", () => {
  const parts = { python: [0, 0, 0], rest: [0, 0, 0], native: null, allocatorKept: null, mappedFiles: null };
  const resident = { ...parts, total: [100, 100, 190], own: [10, 10, 70] };
  expect(diffRange(charts({ resident }), 0, 2).residentBytes).toBe(30);
});

it("takes the snapshots in either order", () => {
  expect(diffRange(charts(), 2, 0)).toEqual(diffRange(charts(), 0, 2));
});

it("gives no rate where no iteration ended, and no time where there is no clock", () => {
  expect(diffRange(charts(), 0, 1).lines).toMatchObject([{ bytes: 100, bytesPerIteration: null }]);
  expect(diffRange(charts({ timed: false, iterations: null }), 0, 2)).toMatchObject({
    seconds: null,
    iterations: null,
  });
});
