// Synthetic views with known figures. `fullView` has something for every section of the panel.
import type { Analysis, FlameNode } from "../../src/core/model/charts";
import type { PhaseKind, PhaseSummary } from "../../src/core/model/phase";
import type { Lane } from "../../src/core/model/processes";
import type { Finding, Growth } from "../../src/core/model/report";
import type { Frame } from "../../src/core/model/stacks";
import type { PanelView } from "../../src/protocol/panel";

const MIB = 1024 * 1024;
/** Snapshot n is taken after n hundred iterations, at 1 + n/2 seconds. */
const STEP = 100;

const user = (line: number, name: string): Frame => ({ file: "/project/train.py", line, function: name, isUser: true });
const library = (file: string, line: number, name: string): Frame => ({
  file: `/venv/lib/python3.12/site-packages/${file}`,
  line,
  function: name,
  isUser: false,
});
const STACK = [
  user(58, "<module>"),
  user(42, "run_job"),
  library("joblog/__init__.py", 211, "get_logger"),
  library("joblog/manager.py", 1371, "lookup"),
  library("joblog/manager.py", 1490, "__init__"),
] as const;

function growth(bytesPerIteration: number, iterations: number): Growth {
  return {
    bytes: bytesPerIteration * iterations,
    blocks: iterations,
    bytesPerIteration,
    blocksPerIteration: 1,
    bytesPerSecond: bytesPerIteration * 200,
    blocksPerSecond: 200,
  };
}

function finding(id: string, site: Frame, figures: Growth, rest: Partial<Finding>): Finding {
  const sites = [{ ...site, ...figures, stack: [site] }];
  const plain = {
    trend: "leak",
    memory: "python",
    traced: true,
    pid: 100,
    phase: "jobs",
    expected: false,
    heldBy: null,
    holder: null,
    hint: null,
  } as const;
  return {
    ...plain,
    pids: [100],
    id,
    ...figures,
    userSite: site,
    calls: [site],
    sites,
    types: [],
    explanation: `About ${id}.`,
    ...rest,
  };
}

function phase(id: string, kind: PhaseKind, site: Frame, iterations: number, bytesPerIteration: number): PhaseSummary {
  const name = kind === "calls" ? `calls of ${site.function}` : `loop at train.py:${site.line}`;
  const bytes = iterations * bytesPerIteration;
  return { id, kind, name, site, function: site.function, iterations, bytes, bytesPerIteration };
}

function chain(frames: readonly Frame[], bytes: number): FlameNode[] {
  const [frame, ...rest] = frames;
  return frame ? [{ frame, bytes, blocks: 1, children: chain(rest, bytes) }] : [];
}

function findings(iterations: number): Finding[] {
  const step = (text: string, type: string, grows = false) => ({ text, type, grows, repeats: 1 });
  return [
    finding("loggers", STACK[1], growth(1024, iterations), {
      sites: [
        { ...STACK[4], ...growth(768, iterations), stack: STACK.toReversed() },
        { ...STACK[3], ...growth(256, iterations), stack: STACK.slice(0, 4).reverse() },
      ],
      calls: [STACK[0], user(50, "main"), STACK[1]],
      heldBy: "joblog.Logger.manager.loggerDict[…]",
      holder: {
        kind: "path",
        path: [
          step("joblog", "module"),
          step(".Logger", "type"),
          step(".manager", "Manager"),
          step(".loggerDict", "dict", true),
          step("[…]", "joblog.Logger"),
        ],
        definition: { file: STACK[3].file, line: 1330 },
        entries: iterations,
        entriesPerIteration: 1,
        ceiling: null,
      },
      types: [{ type: "joblog.Logger", count: iterations, bytes: 48 * iterations, countPerIteration: 1 }],
      explanation: "Each iteration leaves one more `Logger`, and nothing ever removes it.",
      hint: "Use one logger, and pass the job’s name with `extra=`.",
    }),
    finding("buffers", user(9, "decode"), growth(512, iterations), {
      memory: "native",
      pids: [100, 101],
      heldBy: "native code",
      holder: { kind: "native", path: [], definition: null, entries: null, entriesPerIteration: null, ceiling: null },
      hint: "Free what `strdup` returns.",
    }),
    finding("cache", user(120, "lookup"), { ...growth(0, 0), bytes: 8 * MIB }, { trend: "bounded" }),
  ];
}

function lane(index: number, end: number): Lane {
  const startTime = index === 0 ? 0 : end / 5;
  const times = Array.from({ length: 100 }, (_, n) => startTime + ((end - startTime) * (n + 1)) / 100);
  const bytes = times.map((_, n) => (40 + index + n / 4) * MIB);
  const identity = {
    pid: 100 + index,
    parentPid: index ? 100 : null,
    host: `node-${index >> 3}`,
    rank: index ? index - 1 : null,
  };
  return {
    process: {
      ...identity,
      name: index ? "pool worker" : "train.py",
      followed: index !== 2,
      peakBytes: Math.max(...bytes),
      startTime,
      endTime: end,
    },
    times,
    bytes,
    running: times.map((_, n) => (index ? 0.6 : Number(n < 20))),
    waiting: times.map(() => (index ? 0.3 : 0)),
  };
}

export function fullAnalysis({ snapshots = 41, processes = 3 } = {}): Analysis {
  const each = (value: (n: number) => number) => Array.from({ length: snapshots }, (_, n) => value(n));
  const iterations = (snapshots - 1) * STEP;
  const times = each((n) => 1 + n / 2);
  const seconds = times.at(-1) ?? 0;
  const loggers = (n: number) => 1024 * STEP * n;
  const buffers = (n: number) => 512 * STEP * n;
  const cache = (n: number) => Math.min(n, 8) * MIB;
  const python = each((n) => 30 * MIB + loggers(n) + cache(n));
  const lanes = Array.from({ length: processes }, (_, index) => lane(index, seconds));
  const flame = (bytes: number): FlameNode => {
    const called = [...chain(STACK.slice(1), bytes * 0.75), ...chain([user(44, "report")], bytes / 4)];
    return { frame: null, bytes, blocks: 1, children: [{ frame: STACK[0], bytes, blocks: 1, children: called }] };
  };
  return {
    report: {
      verdict: "leak",
      summary: "train.py:42 leaks 1.0 KiB an iteration.",
      engine: "tracer",
      engineReason: null,
      complete: true,
      loop: { file: "/project/train.py", line: 57, iterations },
      phases: [
        phase("jobs", "loop", user(57, "<module>"), iterations, 1536),
        phase("health", "calls", user(70, "health"), 900, 0),
        phase("export", "calls", user(80, "export"), 300, 10_240),
      ],
      findings: findings(iterations),
      peak: {
        bytes: 320 * MIB,
        time: seconds / 2,
        method: "high-water-mark",
        sites: [{ ...user(25, "join"), bytes: 280 * MIB, share: 0.875, isImport: false, allocatedAt: STACK[4] }],
        residentBytes: null,
        isNotable: true,
      },
      death: null,
      deathDetails: null,
      crash: null,
      largestHolders: {
        pid: 100,
        time: seconds / 2,
        occasion: "peak",
        isPartial: false,
        rows: [{ path: "orders", type: "list", bytes: 200 * MIB, entries: 5000, definition: user(12, "<module>") }],
      },
      leak: growth(1536, iterations),
      outOfMemory: { limitBytes: 2048 * MIB, source: "cgroup", seconds: 6600, iterations: 1_320_000 },
      processes: lanes.map(({ process }) => process),
      peakBytes: 180 * MIB,
      bottleneck: "workers",
      devices: [
        {
          name: "cuda:0",
          framework: "torch",
          pid: 100,
          peakLiveBytes: 300 * MIB,
          peakPoolBytes: 1024 * MIB,
          arrays: [
            {
              site: user(30, "step"),
              shape: [256, 1024],
              dtype: "float32",
              count: 300,
              bytes: 300 * MIB,
              heldBy: "history[…]",
            },
          ],
        },
      ],
      compilations: [
        {
          site: user(31, "step"),
          pid: 100,
          count: 40,
          seconds: 12,
          perIteration: 1,
          warning: { explanation: "It compiles again on every iteration.", hint: "Call `jax.jit` once." },
        },
      ],
      census: {
        method: "gc",
        pid: 100,
        objects: 120_000,
        cutShort: null,
        rows: ["dict", "str", "tuple"].map((type, n) => ({ type, count: 40_000, bytes: (9 - 3 * n) * MIB })),
      },
      notes: ["One child was started with `-I`, so only its memory is known."],
      run: {
        startedAt: 1_700_000_000,
        seconds,
        recordedBy: "0.1.0",
        label: null,
        command: {
          python: "/venv/bin/python",
          script: "train.py",
          module: null,
          args: ["--name", "a b"],
          cwd: "/project",
        },
        exit: { time: seconds, code: 0, signal: null, cancelled: false },
        python: { version: "3.12.4", executable: "/venv/bin/python", platform: "linux" },
        packages: { torch: "2.4.0" },
        settings: { MALLOC_ARENA_MAX: "2" },
        userFiles: [],
      },
    },
    charts: {
      timeline: {
        timed: true,
        times,
        iterations: each((n) => Math.max(1, n * STEP)),
        traced: { python, native: each(buffers), device: each(() => 0) },
        resident: {
          total: each((n) => (python[n] ?? 0) + buffers(n) + 50 * MIB),
          python,
          native: each(buffers),
          allocatorKept: each(() => 10 * MIB),
          mappedFiles: null,
          own: each(() => 4 * MIB),
          rest: each(() => 36 * MIB),
        },
      },
      findings: { loggers: each(loggers), buffers: each(buffers), cache: each(cache) },
      lines: [
        { site: STACK[4], userSite: STACK[1], memory: "python", bytes: each(loggers), blocks: each((n) => n * STEP) },
        { site: null, userSite: null, memory: "native", bytes: each(buffers), blocks: each((n) => n * STEP) },
        {
          site: user(120, "lookup"),
          userSite: user(120, "lookup"),
          memory: "python",
          bytes: each(cache),
          blocks: each((n) => Math.min(n, 8)),
        },
      ],
      flames: { loggers: flame(1024 * iterations) },
      peakFlame: { frame: null, bytes: 320 * MIB, blocks: 0, children: chain([STACK[0], user(25, "join")], 280 * MIB) },
      spans: [
        { phase: "jobs", startTime: 0, endTime: seconds },
        { phase: "export", startTime: seconds / 2, endTime: seconds },
      ],
      lanes,
      stages: [
        { name: "Start-up", startTime: 0, endTime: seconds / 5 },
        { name: "Workers", startTime: seconds / 5, endTime: seconds },
      ],
      devices: [
        {
          name: "cuda:0",
          pid: 100,
          times,
          live: each((n) => Math.min(n * 30, 300) * MIB),
          pool: each((n) => (n > 4 ? 1024 : 512) * MIB),
        },
      ],
      marks: [
        { time: 6, kind: "stop", label: "Paused", processKey: null },
        { time: 13, kind: "release", label: "Released memory", processKey: null },
      ],
    },
  };
}

export function viewOf(analysis: Analysis | null, rest: Partial<PanelView> = {}): PanelView {
  return {
    runFile: "/runs/a.leakline",
    title: "train.py",
    running: false,
    analysis,
    error: null,
    baseline: null,
    changedFiles: [],
    ...rest,
  };
}

export function fullView(options?: Parameters<typeof fullAnalysis>[0]): PanelView {
  return viewOf(fullAnalysis(options), { changedFiles: ["/project/train.py"] });
}

/** One process whose memory is flat: nothing to say but the verdict. */
export function healthyAnalysis(): Analysis {
  const { report, charts } = fullAnalysis({ snapshots: 31, processes: 1 });
  const flat = (bytes: number) => charts.timeline.times.map(() => bytes);
  const nothing = {
    findings: [],
    leak: null,
    outOfMemory: null,
    bottleneck: null,
    devices: [],
    compilations: [],
    census: null,
    peak: null,
    largestHolders: null,
    phases: report.phases.slice(0, 1),
    notes: [],
  };
  const timeline = {
    ...charts.timeline,
    traced: { python: flat(30 * MIB), native: flat(0), device: flat(0) },
    resident: null,
  };
  return {
    report: { ...report, ...nothing, verdict: "no-leak", summary: "Memory stayed level over 3,000 iterations." },
    charts: { ...charts, timeline, findings: {}, lines: [], flames: {}, stages: [], devices: [], marks: [] },
  };
}

export function fixedView(): PanelView {
  const analysis = fullAnalysis();
  const changes = analysis.report.findings.slice(0, 2).map((before) => ({
    change: "fixed" as const,
    doubt: null,
    before,
    after: null,
    text: `fixed: was +${before.bytesPerIteration} B / iteration`,
  }));
  const baseline = { title: "train.py, earlier", analysis, comparison: { summary: "Both leaks are fixed.", changes } };
  return viewOf(healthyAnalysis(), { runFile: "/runs/b.leakline", baseline });
}
