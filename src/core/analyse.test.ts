import { describe, expect, it } from "vitest";
import { reportOn } from "./analyse";
import { ChangeLog } from "./model/change-log";
import { noEnding } from "./model/ending";
import type { RecordedProcess, Resident, Run } from "./model/run";
import { NO_STACK, StackTable } from "./model/stacks";

const MIB = 1024 * 1024;
const EVERY_TENTH = Array.from({ length: 100 }, (_, at) => 10 * (at + 1));

/** Live bytes and blocks at an iteration, under a stack written outermost first: `app.py:5 > lib.py:9`. */
type Lines = Record<string, (iteration: number) => [bytes: number, blocks: number]>;

interface Options {
  memory?: number;
  hasLoop?: boolean;
  /** The iterations at which it is sampled. */
  sampledAt?: number[];
  resident?: (iteration: number, traced: number) => Partial<Resident>;
}

/** A run of 1,000 iterations in 100 seconds, under a limit of 1 GiB. */
function runOf(lines: Lines, { memory = 0, hasLoop = true, sampledAt = EVERY_TENTH, resident }: Options = {}): Run {
  const stacks = new StackTable();
  const stackOf = (text: string) =>
    text
      .split(" > ")
      .filter(Boolean)
      .reduce((parent, place) => {
        const [file, line] = place.split(":");
        const frame = { file, line: Number(line), function: "f", isUser: file === "app.py" };
        return stacks.internStack(parent, stacks.internFrame(frame));
      }, NO_STACK);
  const changes = new ChangeLog();
  const samples = sampledAt.map((iteration, at) => {
    for (const [stack, live] of Object.entries(lines)) {
      const [now, before] = [live(iteration), at === 0 ? [0, 0] : live(sampledAt[at - 1])];
      changes.add(changes.newSlot(stackOf(stack), memory), now[0] - before[0], now[1] - before[1]);
    }
    changes.endSample();
    const traced = Object.values(lines).reduce((total, live) => total + live(iteration)[0], 0);
    const figures = { anonymous: 20 * MIB + traced, file: 0, own: 0, allocatorInUse: 0, allocatorKept: 0 };
    Object.assign(figures, resident?.(iteration, traced));
    return {
      time: iteration / 10,
      paused: 0,
      busy: null,
      at: hasLoop ? 0 : null,
      within: [],
      ended: [],
      uncounted: [],
      iterations: hasLoop ? [0, iteration] : [],
      resident: { ...figures, total: figures.anonymous + figures.file },
    };
  });
  const process: RecordedProcess = {
    ...{ key: "p", host: "node", pid: 7, parentPid: null, rank: null, name: "app.py", forked: false },
    ...{ startTime: 0, endTime: 100, engine: "tracer", engineReason: null, tracesNative: true },
    python: { version: "3.13.1", executable: "python", platform: "linux" },
    memoryLimit: { bytes: 1024 * MIB, usedBytes: 24 * MIB, source: "cgroup" },
    phases: [
      { id: 0, file: "app.py", line: 1, endLine: 9, function: "f", kind: "loop", chosen: false, variable: null },
    ],
    ...{
      settings: {},
      packages: {},
      samples,
      changes,
      inspections: [],
      devices: [],
      highWater: null,
      nativeStacks: new Map(),
      ending: noEnding(),
    },
  };
  const blank = { command: null, label: null, usage: [], marks: [], notes: [], exit: null };
  return { startedAt: 0, recordedBy: "0.1.0", stacks, files: new Map(), processes: [process], ...blank };
}

const steady = (bytes: number) => (iteration: number) => [bytes * iteration, iteration] as [number, number];

describe("a leak", () => {
  it("is one finding under the user's line, with the library lines beneath it", () => {
    const { findings } = reportOn(runOf({ "app.py:5 > lib.py:845": steady(28), "app.py:5 > lib.py:242": steady(28) }));
    expect(findings).toMatchObject([{ trend: "leak", userSite: { line: 5 }, bytesPerIteration: 56 }]);
    expect(findings[0].sites.map(({ line }) => line).sort()).toEqual([242, 845]);
  });

  it("keeps its exact rate under garbage a hundred times its size", () => {
    const garbage = (iteration: number): [number, number] => [((iteration * 37) % 230) * 20_000, 5];
    const { findings } = reportOn(runOf({ "app.py:5 > lib.py:845": steady(56), "app.py:5 > lib.py:9": garbage }));
    expect(findings[0]).toMatchObject({ trend: "leak", bytesPerIteration: 56, sites: [{ line: 845 }] });
  });

  it("is not taken for a slowing cache under a little garbage that comes and goes", () => {
    const garbage = (at: number): [number, number] => [4000 * (1 + Math.sin(at / 20)), 5];
    const { findings } = reportOn(runOf({ "app.py:5 > lib.py:845": steady(56), "app.py:5 > lib.py:9": garbage }));
    expect(findings[0]).toMatchObject({ trend: "leak", bytesPerIteration: 56 });
  });

  it("keeps its exact rate under a little of it", () => {
    const garbage = (at: number): [number, number] => [((at * 37) % 2300) * 2, 5];
    const { findings } = reportOn(runOf({ "app.py:5 > lib.py:845": steady(56), "app.py:5 > lib.py:9": garbage }));
    expect(findings[0].bytesPerIteration).toBe(56);
  });

  it("keeps its exact rate beside a list that is pruned, by less than the leak adds between two samples", () => {
    const pruned = (iteration: number) => steady(40)(iteration % 780);
    const { findings } = reportOn(runOf({ "app.py:5 > lib.py:1": steady(3200), "app.py:5 > lib.py:9": pruned }));
    expect(findings).toMatchObject([{ trend: "leak", bytesPerIteration: 3200, blocksPerIteration: 1 }]);
  });

  it.each([600, 950])("is not excused by a buffer of the same size that is freed in iteration %i", (freedAt) => {
    const buffer = (iteration: number): [number, number] => (iteration < freedAt ? [2_400_000, 1] : [0, 0]);
    const { leak } = reportOn(runOf({ "app.py:5": steady(5400), "app.py:7": buffer }));
    expect(leak?.bytesPerIteration).toBe(5400);
  });

  it("is found in a worker that keeps pace with the main loop, however quickly that runs", () => {
    const run = runOf({ "app.py:5": steady(4000) }, { hasLoop: false });
    const [main] = runOf({}).processes;
    const worker = { ...run.processes[0], key: "worker", pid: 8, parentPid: main.pid };
    for (const sample of [...main.samples, ...worker.samples]) sample.time /= 200;
    const { findings } = reportOn({ ...run, processes: [main, worker] });
    expect(findings).toMatchObject([{ trend: "leak", pids: [8], bytesPerIteration: 4000 }]);
  });

  it("has its holder when nearly all of the loop lies between the last two snapshots", () => {
    const run = runOf({ "app.py:5": steady(400) }, { sampledAt: [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 22, 49, 1000] });
    const stack = run.stacks.internStack(
      NO_STACK,
      run.stacks.internFrame({ file: "app.py", line: 5, function: "f", isUser: true }),
    );
    const contents = { blocks: 1000, types: [], held: [], garbage: 0, spare: 0, unreferenced: 1 };
    run.processes[0].inspections.push({
      ...{ time: 100, method: "gc", cutShort: null, complete: true, budget: 3, guppySkipped: false, objects: 9 },
      ...{
        programRunning: true,
        collectorEnabled: true,
        census: [],
        graphs: [],
        functions: [],
        largest: [],
        stacks: new Map([[stack, contents]]),
      },
    });
    expect(reportOn(run).findings).toMatchObject([{ trend: "leak", heldBy: "native code" }]);
  });

  it("says when the cgroup's limit is reached", () => {
    const { outOfMemory } = reportOn(runOf({ "app.py:5": steady(MIB / 8) }));
    expect(outOfMemory).toMatchObject({ source: "cgroup", iterations: 7010, seconds: 701 });
  });

  it("is given per second where there is no loop", () => {
    const { findings, loop } = reportOn(runOf({ "app.py:5": steady(100) }, { hasLoop: false }));
    expect([loop, findings[0].bytesPerIteration, findings[0].bytesPerSecond]).toEqual([null, null, 1000]);
  });

  it("that no engine sees is reported from resident memory, with no line", () => {
    const { verdict, findings } = reportOn(runOf({}, { resident: (at) => ({ anonymous: 20 * MIB + 50_000 * at }) }));
    expect(verdict).toBe("leak");
    expect(findings).toMatchObject([{ memory: "native", traced: false, userSite: null, bytesPerIteration: 50_000 }]);
  });
});

describe("memory that malloc keeps", () => {
  const resident = (at: number, traced: number) => ({ anonymous: traced + 40_000 * at, allocatorKept: 40_000 * at });

  it("is no leak by itself", () => {
    const { verdict, notes } = reportOn(runOf({}, { resident }));
    expect([verdict, notes.join()]).toEqual(["no-leak", expect.stringContaining("kept by malloc")]);
  });

  it("is part of a native leak that it grows beside", () => {
    const { findings, notes } = reportOn(runOf({ "app.py:5": steady(4000) }, { memory: 1, resident }));
    expect(findings).toMatchObject([{ bytesPerIteration: 44_000, blocksPerIteration: 1 }]);
    expect(notes).toEqual([]);
  });
});

describe("there is no leak in", () => {
  it("a long import", () => {
    const importing = { "app.py:2 > <frozen importlib._bootstrap>:1 > lib.py:3": steady(100_000) };
    expect(reportOn(runOf(importing, { hasLoop: false })).verdict).not.toBe("leak");
  });

  it("one line's blocks taking the place of another's", () => {
    const old = (at: number): [number, number] => [5000 * (2000 - at), 2000 - at];
    expect(reportOn(runOf({ "app.py:5": steady(5000), "app.py:2": old })).verdict).toBe("no-leak");
  });

  it("a few kilobytes of a warming cache, though there is in a block for each iteration", () => {
    const creep = (every: number) => (at: number) =>
      [32 * Math.ceil(at / every), Math.ceil(at / every)] as [number, number];
    expect(reportOn(runOf({ "app.py:5 > lib.py:9": creep(4) })).verdict).toBe("no-leak");
    expect(reportOn(runOf({ "app.py:5 > lib.py:9": creep(1) })).verdict).toBe("leak");
  });

  it("a few kilobytes on a library's own threads, though there is in more", () => {
    expect(reportOn(runOf({ "": steady(24) }, { memory: 1 })).verdict).toBe("no-leak");
    expect(reportOn(runOf({ "": steady(2400) }, { memory: 1 })).verdict).toBe("leak");
  });
});

it("does not let one small steady line speak for a large rise beside it", () => {
  const filling = (at: number): [number, number] => [Math.round(MIB * Math.sqrt(at)) + (at % 20) * 5e4, at];
  const { findings } = reportOn(runOf({ "app.py:5 > lib.py:1": steady(8), "app.py:5 > lib.py:9": filling }));
  expect(findings[0].bytes).toBeGreaterThan(30 * MIB);
});

it("takes what a comprehension made for its value, though the program died before any heap walk", () => {
  const run = runOf({ "app.py:5": steady(400) });
  const [process] = run.processes;
  process.phases[0].kind = "comprehension";
  process.endTime = null;
  expect(reportOn(run).findings).toMatchObject([{ trend: "undecided", reason: "unfinished" }]);
  process.samples[99].ended = [0];
  expect(reportOn(run).findings).toMatchObject([{ trend: "kept" }]);
});

describe("a loop with few snapshots", () => {
  it("leaks if its first iterations keep the pace of all the rest", () => {
    const report = reportOn(runOf({ "app.py:5": steady(100) }, { sampledAt: [1, 2, 3, 4, 6, 1000] }));
    expect([report.verdict, report.findings[0].bytesPerIteration]).toEqual(["leak", 100]);
  });

  it.each([
    ["tracer", "name it with --step"],
    ["tracemalloc", "use the tracer engine"],
  ])("is said to lack snapshots, not iterations, under %s", (engine, cure) => {
    const run = runOf({ "app.py:5": steady(20_000) }, { sampledAt: [1000] });
    Object.assign(run.processes[0], { engine });
    expect(reportOn(run).summary).toContain(`had only 1 snapshot, too few to tell; let it run longer, or ${cure}`);
  });
});

describe("each long entry to a loop is judged apart", () => {
  const firstOnly = (bytes: number) => (at: number) => steady(bytes)(Math.min(at, 300));
  function twoEntries(bytes: number) {
    const run = runOf({ "app.py:5": firstOnly(bytes) });
    run.processes[0].samples[29].ended = [0];
    return reportOn(run);
  }

  it("so much growth in one that nothing explains leaves the run in doubt", () => {
    const { verdict, findings, phases, summary } = twoEntries(MIB);
    expect([verdict, findings[0].trend, findings[0].bytesPerIteration]).toEqual(["inconclusive", "undecided", MIB]);
    expect(phases.find(({ id }) => id === findings[0].phase)).toMatchObject({
      name: "loop at app.py:1, entry 1",
      iterations: 300,
    });
    expect(summary).toContain("300 MiB at app.py:5");
  });

  it("numbers them without an end that follows no iteration", () => {
    const run = runOf({ "app.py:5": (at) => steady(MIB)(Math.max(0, Math.min(at, 600) - 300)) });
    const { samples } = run.processes[0];
    for (const at of [29, 30, 59]) samples[at].ended = [0];
    samples[30].iterations = samples[29].iterations;
    expect(reportOn(run).findings[0].phase).toMatch(/#2$/);
  });

  it("and a little does not", () => expect(twoEntries(100).verdict).toBe("no-leak"));
});

describe.each(["loop", "tests"] as const)("a brief loop in the last step of %s, whose end had no snapshot,", (kind) => {
  const INNER_COUNTS = [1, 2, 4, 8, 16, 32, 64, 128, 256];
  /** Twenty steps, and one more in which the inner loop runs. Only the last sample has its whole count. */
  function lastStepRuns(iterations: number, left: number) {
    const live = [...Array(20).fill(0), ...INNER_COUNTS, left];
    const sampledAt = live.map((_, at) => at + 1);
    const run = runOf({ "app.py:5": (at) => steady(2000)(live[at - 1]) }, { sampledAt });
    const [{ phases, samples }] = run.processes;
    phases.push({ ...phases[0], id: 1, line: 4, endLine: 5 });
    phases[0].kind = kind;
    for (const [at, count] of INNER_COUNTS.entries())
      Object.assign(samples[20 + at], { at: 1, within: [0], iterations: [1, count] });
    const last =
      kind === "loop" ? { ended: [0], iterations: [0, 21, 1, iterations] } : { at: null, iterations: [1, iterations] };
    Object.assign(samples[29], last);
    return reportOn(run);
  }

  it.each([270, 500])("has released what is gone once its count of %i is read", (iterations) => {
    expect(lastStepRuns(iterations, 0)).toMatchObject({ verdict: "no-leak", findings: [{ trend: "released" }] });
  });

  it("leaks what is still there", () => expect(lastStepRuns(500, 500).verdict).toBe("leak"));
});

describe("the rates of two processes", () => {
  function team(kind: "calls" | "loop", ranks: (number | null)[]) {
    const run = runOf({ "app.py:5": steady(4000) });
    const processes = ranks.map((rank, pid) => {
      const [process] = run.processes;
      return { ...process, key: `p${pid}`, pid, rank, phases: [{ ...process.phases[0], kind }] };
    });
    const { leak, loop } = reportOn({ ...run, processes });
    return [leak?.bytesPerIteration, loop?.iterations, leak?.bytesPerSecond];
  }

  it("are for each call of either where they share the requests", () => {
    expect(team("calls", [null, null])).toEqual([4000, 2000, 80_000]);
  });

  it("add up where both take part in each step", () => {
    expect([team("calls", [0, 1]), team("loop", [null, null])]).toEqual(Array(2).fill([8000, 1000, 80_000]));
  });
});

it("takes a line that says `# leakline: expected` out of the verdict, and still names it", () => {
  const run = runOf({ "app.py:5": steady(40_000), "app.py:6": steady(100) });
  run.files.set("app.py", { path: "app.py", isUser: true, checksum: null, expectedLines: [5] });
  const { findings, leak, summary } = reportOn(run);
  expect(findings).toMatchObject([
    { trend: "leak", userSite: { line: 6 } },
    { trend: "kept", expected: true },
  ]);
  expect([leak?.bytesPerIteration, summary]).toEqual([
    100,
    expect.stringContaining("38.1 MiB at app.py:5 is marked as expected"),
  ]);
});

it("gives no clean verdict on a recording that failed", () => {
  const exit = { time: 100, code: 0, signal: null, cancelled: false, failure: "the disk is full" };
  expect(reportOn({ ...runOf({}), exit })).toMatchObject({ verdict: "inconclusive", complete: false });
});

it("gives the same findings however the machine's load stretches the clock", () => {
  const run = runOf({ "app.py:5": steady(400), "app.py:6": (at) => steady(9000)(Math.min(at, 400)) });
  const outcome = () =>
    reportOn(run).findings.map(({ id, trend, bytesPerIteration }) => [id, trend, bytesPerIteration]);
  const quiet = outcome();
  for (const sample of run.processes[0].samples) sample.time **= 2;
  expect([quiet.length, outcome()]).toEqual([2, quiet]);
});
