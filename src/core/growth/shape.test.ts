import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fitFewSteps, fitSeries, type Series } from "./shape";

const check = (property: fc.IPropertyWithHooks<unknown>) => fc.assert(property, { seed: 20, numRuns: 150 });

/** Unevenly spaced snapshots of a run of 1,000 iterations, each with a random number from 0 to 1. */
const snapshots = (fewest = 30, most = 160) =>
  fc
    .tuple(fc.integer({ min: fewest, max: most }), fc.noBias(fc.integer({ min: 1, max: 2 ** 30 })))
    .map(([count, seed]) => {
      let state = seed;
      const random = () => {
        state = (state * 48271) % 2147483647;
        return state / 2147483647;
      };
      return Array.from({ length: count }, (_, at) => ({ x: ((at + 0.6 * random()) * 1000) / count, noise: random() }));
    });

/** Where snapshots are costly, a quick loop has some of its first iterations sampled, and then only its end. */
const firstAndLast = fc
  .tuple(fc.integer({ min: 5, max: 14 }), fc.integer({ min: 300, max: 1e7 }))
  .map(([count, end]) => {
    const first = [1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 211].slice(0, count);
    return [...first, end].map((x) => ({ x, noise: 0 }));
  });

function seriesOf(points: { x: number; noise: number }[], bytesAt: (x: number, noise: number) => number): Series {
  const bytes = points.map(({ x, noise }) => Math.round(bytesAt(x, noise)));
  return { xs: points.map(({ x }) => x), bytes, blocks: bytes.map((size) => Math.round(size / 56)) };
}

const between = (min: number, max: number) => fc.integer({ min, max });
const isNear = (value: number, expected: number, share: number) => Math.abs(value - expected) <= share * expected;

describe("a leak is found", () => {
  it("however small, after however large a warm-up", () => {
    check(
      fc.property(snapshots(), between(2, 1e6), between(0, 4e7), between(1, 150), (points, rate, warmUp, end) => {
        const fit = fitSeries(seriesOf(points, (x) => rate * x + warmUp * Math.min(1, x / end)));
        return fit.shape === "steady" && isNear(fit.byteSlope, rate, 0.01);
      }),
    );
  });

  it("under noise of a tenth of its growth", () => {
    check(
      fc.property(snapshots(70), between(10, 1e5), (points, rate) => {
        const fit = fitSeries(seriesOf(points, (x, noise) => rate * (x + 100 * noise)));
        return fit.shape === "steady" && isNear(fit.byteSlope, rate, 0.15);
      }),
    );
  });

  it("in the troughs of a sawtooth as large as its growth", () => {
    check(
      fc.property(snapshots(120), between(100, 1e5), between(100, 190), (points, rate, period) => {
        const fit = fitSeries(seriesOf(points, (x) => rate * x + (800 * rate * (x % period)) / period));
        return fit.shape === "steady" && isNear(fit.byteSlope, rate, 0.35);
      }),
    );
  });

  it("when it grows in steps, as a list or a batch does", () => {
    check(
      fc.property(snapshots(), between(20, 120), (points, batch) => {
        const list = fitSeries(seriesOf(points, (x) => 80 * 1.125 ** Math.ceil(Math.log(x + 1) / Math.log(1.125))));
        const batches = fitSeries(seriesOf(points, (x) => 4096 * Math.floor(x / batch)));
        return list.shape === "steady" && batches.shape === "steady" && isNear(batches.byteSlope, 4096 / batch, 0.15);
      }),
    );
  });

  it("in one over-allocating buffer, though the last two snapshots catch no growth", () => {
    const xs = [30, 60, 90, 130, 170, 200, 240, 270, 286, 300];
    const bytes = xs.map((x) => 1000 * Math.min(x, 286));
    expect(fitSeries({ xs, bytes, blocks: xs.map(() => 1) }).shape).toBe("steady");
  });

  it("when it begins halfway, after a cache has filled", () => {
    check(
      fc.property(snapshots(), between(100, 500), (points, start) => {
        const fit = fitSeries(seriesOf(points, (x) => 5000 * Math.min(x, start) + 56 * Math.max(0, x - start)));
        return fit.shape === "steady" && isNear(fit.byteSlope, 56, 0.02);
      }),
    );
  });

  it("when it comes once an epoch, in five epochs", () => {
    check(
      fc.property(snapshots(), between(1e3, 1e8), (points, size) => {
        return fitSeries(seriesOf(points, (x) => size * Math.floor((x + 100) / 200))).shape === "steady";
      }),
    );
  });

  it("in steps that double while the old blocks stay, and not in a table that is resized", () => {
    check(
      fc.property(snapshots(100), between(100, 190), (points, first) => {
        const doublings = (x: number) => Math.floor(Math.log2(1 + (64 * x) / first));
        const table = seriesOf(points, (x) => 4096 * 2 ** doublings(x));
        const [kept, freed] = [points.map(({ x }) => doublings(x)), points.map(() => 1)];
        return (
          fitSeries({ ...table, blocks: kept }).shape === "steady" &&
          fitSeries({ ...table, blocks: freed }).shape !== "steady"
        );
      }),
    );
  });

  it("in three like steps, and not in two, or in three that differ", () => {
    const shapeOf = (...bytes: number[]) => fitFewSteps({ xs: [...bytes.keys()], bytes, blocks: bytes }).shape;
    expect([shapeOf(0, 40, 80, 120), shapeOf(0, 900, 940, 980, 1020)]).toEqual(["steady", "steady"]);
    expect([shapeOf(0, 40, 80), shapeOf(0, 40, 60, 70), shapeOf(0, 40, 80, 80)]).toEqual(["uneven", "uneven", "level"]);
  });

  it("in a short run whose snapshots are exact", () => {
    check(
      fc.property(snapshots(5, 10), between(10, 1e6), between(0, 4e7), (points, rate, start) => {
        const fit = fitSeries(seriesOf(points, (x) => start + rate * x));
        return fit.shape === "steady" && isNear(fit.byteSlope, rate, 0.01);
      }),
    );
  });

  it("when nearly all of it lies between the last two snapshots, at the pace of the others", () => {
    check(
      fc.property(firstAndLast, between(8, 1e6), (points, rate) => {
        const fit = fitSeries(seriesOf(points, (x) => rate * x));
        return fit.shape === "steady" && isNear(fit.byteSlope, rate, 0.01);
      }),
    );
  });

  it("from as few as three exact snapshots", () => {
    const fit = fitSeries({ xs: [1e4, 2e4, 3e4], bytes: [28e4, 56e4, 84e4], blocks: [1e4, 2e4, 3e4] });
    expect(fit).toMatchObject({ shape: "steady", byteSlope: 28, blockSlope: 1 });
  });
});

describe("no alarm is raised by", () => {
  const shapeOf = (...args: Parameters<typeof seriesOf>) => fitSeries(seriesOf(...args)).shape;

  it("noise", () => {
    check(
      fc.property(
        snapshots(12),
        between(1, 1e8),
        (points, size) => shapeOf(points, (_, noise) => size * noise) !== "steady",
      ),
    );
  });

  it("all but a few of the queues whose length wanders at random", () => {
    const alarms = fc.sample(snapshots(), { seed: 20, numRuns: 500 }).filter((points) => {
      let length = 0;
      const wander = (_: number, noise: number) => (length = Math.max(0, length + 1e4 * (noise - 0.5)));
      return shapeOf(points, wander) === "steady";
    });
    expect(alarms.length).toBeLessThan(10);
  });

  it("one step, or two", () => {
    check(
      fc.property(snapshots(), between(1e3, 1e9), between(40, 950), between(40, 950), (points, size, first, second) => {
        const two = shapeOf(points, (x) => (x > first ? size : 0) + (x > second ? size : 0));
        return shapeOf(points, (x) => (x > first ? size : 0)) === "level" && two !== "steady";
      }),
    );
  });

  it("a step, or a cache that fills, between the last two snapshots", () => {
    check(
      fc.property(firstAndLast, between(1e4, 1e9), between(100, 1e5), (points, size, rate) => {
        const end = points.at(-1)?.x ?? 0;
        const step = shapeOf(points, (x) => (x < end ? 0 : size));
        fc.pre(10 * (points.at(-2)?.x ?? 0) < end);
        return step !== "steady" && shapeOf(points, (x) => rate * Math.min(x, end / 3)) !== "steady";
      }),
    );
  });

  it("three unrelated steps", () => {
    check(
      fc.property(snapshots(), between(1e4, 1e8), (points, size) => {
        return shapeOf(points, (x) => size * ((x > 420 ? 3 : 0) + (x > 640 ? 1 : 0) + (x > 790 ? 2 : 0))) !== "steady";
      }),
    );
  });

  it("a short run that is all warm-up", () => {
    check(
      fc.property(snapshots(5, 10), between(1e4, 1e8), between(50, 500), (points, size, end) => {
        return shapeOf(points, (x) => size * Math.min(1, x / end)) !== "steady";
      }),
    );
  });

  it("a sawtooth of any period that the run shows", () => {
    check(
      fc.property(snapshots(), between(1e4, 1e8), between(40, 900), between(0, 900), (points, size, period, phase) => {
        fc.pre(period - (phase % period) > 230 || period < 700);
        return shapeOf(points, (x) => (size * ((x + phase) % period)) / period) !== "steady";
      }),
    );
  });

  it("a cache that fills and then stays full", () => {
    check(
      fc.property(snapshots(), between(100, 1e5), between(200, 850), (points, rate, full) => {
        return shapeOf(points, (x, noise) => rate * (Math.min(x, full) + 2 * noise)) === "level";
      }),
    );
  });

  it("slow saturation", () => {
    check(
      fc.property(snapshots(), between(1e5, 1e9), between(20, 600), (points, size, scale) => {
        return shapeOf(points, (x) => size * (1 - Math.exp(-x / scale))) !== "steady";
      }),
    );
  });

  it("growth that slows with each doubling of its age, as a table of random keys does", () => {
    check(
      fc.property(
        snapshots(),
        between(1e5, 1e9),
        (points, size) => shapeOf(points, (x) => size * Math.log(1 + x)) === "slowing",
      ),
    );
  });

  it("memory that grows and is then freed", () => {
    check(
      fc.property(snapshots(), between(100, 1e5), between(300, 900), (points, rate, freed) => {
        return shapeOf(points, (x) => (x < freed ? rate * x : 0)) === "cycling";
      }),
    );
  });
});

it("calls growth that is still slowing, or that began late, by those names", () => {
  const points = Array.from({ length: 100 }, (_, at) => ({ x: 10 * at, noise: 0 }));
  expect(fitSeries(seriesOf(points, (x) => 1e7 * (1 - Math.exp(-x / 500)))).shape).toBe("slowing");
  expect(fitSeries(seriesOf(points, (x) => 1e4 * Math.max(0, x - 850))).shape).toBe("uneven");
  expect(fitSeries(seriesOf(points, (x) => 64 * 2 ** Math.ceil(Math.log2(x + 300)))).shape).not.toBe("steady");
});

it("does not call growth a single step when no snapshot lies between the warm-up and the end", () => {
  const seenAt = (...xs: number[]) => xs.map((x) => ({ x, noise: 0 }));
  const inBatches = (x: number) => 50_000 * Math.floor(x / 50);
  expect(fitSeries(seriesOf(seenAt(1, 2, 3, 82, 3000), inBatches)).shape).toMatch(/uneven|slowing/);
  expect(fitSeries(seriesOf(seenAt(1, 2, 3, 82, 1500, 3000), (x) => (x > 2000 ? 3e6 : 0))).shape).toBe("level");
});
