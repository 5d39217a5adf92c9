import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { RecordedProcess, Run } from "../model/run";
import { StackTable } from "../model/stacks";
import type { ProcessUsage, UsagePoint } from "../model/usage";
import { describeProcesses } from "./lanes";

const MIB = 1024 ** 2;
const MAIN = 100;

interface Life {
  pid?: number;
  name?: string;
  from?: number;
  to?: number;
  every?: number;
  /** Shares of the time. */
  running?: number;
  waiting?: number;
  memory?: (time: number) => Partial<UsagePoint>;
  followed?: boolean;
  watched?: boolean;
  forked?: boolean;
  host?: string;
  own?: number;
  /** The times at which a walk of its heap ended. Each began at the reading before. */
  walks?: number[];
}

/** The first life is the program, and the others its children. */
function runOf(...lives: Life[]): Run {
  const usage: ProcessUsage[] = [];
  const processes: RecordedProcess[] = [];
  for (const [index, life] of lives.entries()) {
    const { pid = MAIN + index, name = "python", host = "here", from = 0, to = 10, every = 0.5 } = life;
    const points: UsagePoint[] = [];
    for (let time = from; time <= to; time += every) {
      const [running, waiting] = [(life.running ?? 0) * (time - from), (life.waiting ?? 0) * (time - from)];
      const memory = { resident: 100 * MIB, peak: null, proportional: null, unique: null, ...life.memory?.(time) };
      points.push({ time, running, waiting, ...memory });
    }
    const identity = { host, pid, parentPid: index === 0 ? 1 : MAIN, name };
    if (life.watched !== false) usage.push({ ...identity, points });
    if (life.followed === false) continue;
    const samples = points.map(({ time, resident }) => ({ time, resident: { total: resident, own: life.own ?? 0 } }));
    const facts = { rank: null, forked: life.forked ?? false, startTime: from, endTime: to, samples };
    const inspections = (life.walks ?? []).map((time) => ({ time }));
    processes.push({ ...identity, ...facts, inspections } as RecordedProcess);
  }
  return { processes, usage, stacks: new StackTable() } as Run;
}

describe("the bottleneck", () => {
  it.each([
    ["main", { running: 0.95 }, { running: 0.1 }],
    ["workers", { running: 0.05 }, { running: 0.95 }],
    ["workers", { running: 0.3 }, { running: 0.2, waiting: 0.78 }],
    ["main", { running: 0.2, waiting: 0.75 }, { running: 0.3 }],
    [null, { running: 0.95 }, { running: 0.95 }],
    [null, { running: 0.02 }, { running: 0.1 }],
  ])("is %s with the main process at %j and workers at %j", (expected, main, worker) => {
    expect(describeProcesses(runOf(main, worker, worker)).bottleneck).toBe(expected);
  });

  it("is judged while workers live, after a start-up that is its own stage", () => {
    const run = runOf({ to: 100 }, { from: 90, to: 98, running: 1 });
    for (const point of run.usage[0]?.points ?? []) point.running = Math.min(point.time, 90);
    const { bottleneck, stages } = describeProcesses(run);
    expect(bottleneck).toBe("workers");
    expect(stages).toEqual([
      { name: "Start-up", startTime: 0, endTime: 90 },
      { name: "Workers", startTime: 90, endTime: 98 },
      { name: "After the workers", startTime: 98, endTime: 100 },
    ]);
  });

  it("is judged without the time that our own walks of the heap took", () => {
    const bottleneckWith = (walks: number[]) => {
      const run = runOf({ every: 1 }, { every: 1, walks });
      // The worker is busy for six seconds while the main process waits, and then the other way round.
      for (const point of run.usage[0]?.points ?? []) point.running = Math.max(0, point.time - 6);
      for (const point of run.usage[1]?.points ?? []) point.running = Math.min(6, point.time);
      return describeProcesses(run).bottleneck;
    };
    expect([bottleneckWith([]), bottleneckWith([0.99, 1.99, 2.99, 3.99, 4.99, 5.99])]).toEqual(["workers", "main"]);
  });

  it("follows the busiest worker of an uneven pool", () => {
    expect(describeProcesses(runOf({}, { running: 1 }, {}, {}, {})).bottleneck).toBe("workers");
  });

  it.each([
    ["a compiler", { name: "cc1plus", followed: false, running: 1 }],
    ["the resource tracker", { name: "resource tracker" }],
    ["a Python that is gone at once", { from: 5, to: 5.1, every: 0.05 }],
  ])("takes %s for no worker", (_, child) => {
    expect(describeProcesses(runOf({ running: 1 }, child))).toMatchObject({ bottleneck: null, stages: [] });
  });
});

describe("memory", () => {
  const sharing = { memory: () => ({ resident: 300 * MIB, proportional: 110 * MIB, unique: 15 * MIB }) };

  it("counts shared pages once", () => {
    const { peakBytes, processes, notes } = describeProcesses(runOf(sharing, sharing, sharing));
    expect(peakBytes).toBe(330 * MIB);
    expect(processes.map((process) => process.peakBytes)).toEqual([110 * MIB, 110 * MIB, 110 * MIB]);
    expect(notes).toContainEqual(expect.stringMatching(/330 MiB.*900 MiB/));
  });

  it("carries the shared part over readings that have no PSS", () => {
    const memory = (time: number) => ({ resident: (300 + time) * MIB, proportional: time === 2 ? 152 * MIB : null });
    expect(describeProcesses(runOf({ memory }, { memory })).peakBytes).toBe(2 * 160 * MIB);
  });

  it("does not add up workers that never lived at once", () => {
    expect(describeProcesses(runOf({}, { to: 4 }, { from: 5 })).peakBytes).toBe(200 * MIB);
  });

  it("sees a spike between two readings", () => {
    const memory = (time: number) => ({ peak: time > 5 ? 900 * MIB : null });
    expect(describeProcesses(runOf({ memory })).peakBytes).toBe(900 * MIB);
  });

  it("leaves out our tables, and what a walk of the heap takes for a moment", () => {
    const run = runOf({ own: 10 * MIB, walks: [5.4] });
    const points = run.usage[0]?.points ?? [];
    points.push({ ...points[10], time: 5.2, resident: 300 * MIB });
    for (const point of points.filter(({ time }) => time > 5.2)) point.peak = 400 * MIB;
    expect(describeProcesses(run).peakBytes).toBe(90 * MIB);
    for (const process of run.processes) process.inspections = [];
    expect(describeProcesses(run).peakBytes).toBe(390 * MIB);
  });

  it("works from the helpers' samples alone, leaving a fork's inherited pages to its parent", () => {
    const child = { watched: false, forked: true, memory: (time: number) => ({ resident: (100 + time) * MIB }) };
    const { peakBytes, lanes, bottleneck } = describeProcesses(runOf({ watched: false }, child));
    expect({ peakBytes, bottleneck }).toEqual({ peakBytes: 110 * MIB, bottleneck: null });
    expect(lanes[1]?.bytes.at(-1)).toBe(110 * MIB);
    expect(new Set(lanes[1]?.running)).toEqual(new Set([null]));
  });

  it("tells copy-on-write from new memory", () => {
    const copying = (time: number) => ({ proportional: 60 * MIB, unique: time * 8 * MIB });
    const growing = (time: number) => ({ ...copying(time), resident: (100 + time * 8) * MIB });
    const notesWith = (memory: Life["memory"]) => describeProcesses(runOf({}, { forked: true, memory })).notes.join();
    expect(notesWith(copying)).toMatch(/80\.0 MiB.*copy-on-write/);
    expect(notesWith(growing)).not.toMatch(/copy-on-write/);
  });

  it("owns up to the pages that our walk of the heap copied", () => {
    const memory = (time: number) => ({ proportional: 60 * MIB, unique: (time > 4 ? 50 : 2) * MIB });
    const notesWith = (walks: number[]) => describeProcesses(runOf({}, { forked: true, memory, walks })).notes.join();
    expect(notesWith([4.4])).toContain("48.0 MiB of it was copied while Leakline read the heap");
    expect(notesWith([8.4])).toContain("To keep pages shared");
  });
});

describe("the list of processes", () => {
  it("has a child with no helper, and says why", () => {
    const { processes, notes } = describeProcesses(runOf({}, { followed: false, name: "python3" }));
    expect(processes[1]).toMatchObject({ followed: false, parentPid: MAIN, peakBytes: 100 * MIB });
    expect(notes).toContainEqual(expect.stringMatching(/python3 \(pid 101, up to 100 MiB\).*-I/));
  });

  it("keeps apart one pid on two hosts, and two processes that had it in turn", () => {
    const inTurn = [
      { pid: 7, to: 3 },
      { pid: 7, from: 6 },
    ].map((life) => ({ ...life, watched: false }));
    const { processes } = describeProcesses(runOf({}, { pid: MAIN, host: "there" }, ...inTurn));
    expect(processes.map(({ host, pid }) => `${pid}@${host}`)).toEqual(["100@here", "100@there", "7@here", "7@here"]);
  });

  it("is empty for an empty run", () => {
    expect(describeProcesses(runOf())).toMatchObject({ processes: [], peakBytes: 0, lanes: [], notes: [] });
  });
});

it("draws a day of 64 processes with few points, and loses no peak", () => {
  const memory = (time: number) => ({ resident: (time === 43_260 ? 999 : 100) * MIB });
  const { lanes } = describeProcesses(runOf(...Array<Life>(64).fill({ to: 86_400, every: 60, running: 0.5, memory })));
  expect(lanes).toHaveLength(64);
  for (const lane of lanes) {
    expect(lane.times.length).toBeLessThanOrEqual(242);
    expect(Math.max(...lane.bytes)).toBe(999 * MIB);
    expect(lane.running.at(-1)).toBeCloseTo(0.5);
  }
});

it("gives aligned lanes, shares that fit the time, and a peak between the largest and the sum", () => {
  const share = fc.integer({ min: 0, max: 300 }).map((percent) => percent / 100);
  const life = fc
    .record({
      from: fc.nat(20),
      length: fc.nat(20),
      size: fc.nat(500),
      running: share,
      waiting: share,
      watched: fc.boolean(),
    })
    .map(({ length, size, ...rest }) => ({
      ...rest,
      to: rest.from + length,
      memory: () => ({ resident: size * MIB }),
    }));
  const property = fc.property(fc.array(life, { minLength: 1, maxLength: 6 }), (lives) => {
    const { lanes, processes, peakBytes } = describeProcesses(runOf(...lives));
    const peaks = processes.map((process) => process.peakBytes);
    expect(peakBytes).toBeGreaterThanOrEqual(Math.max(...peaks));
    expect(peakBytes).toBeLessThanOrEqual(peaks.reduce((one, other) => one + other));
    for (const { times, bytes, running, waiting } of lanes) {
      expect([bytes.length, running.length, waiting.length]).toEqual(Array(3).fill(times.length));
      for (const [at, part] of running.entries()) expect((part ?? 0) + (waiting[at] ?? 0)).toBeLessThan(1.0001);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});
