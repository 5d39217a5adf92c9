// Reports made by hand, for the tests of what compares and exports them.
import type { AllocationSite, Finding, Report, RunFacts } from "../../src/core/model/report";

const NO_CLOCK = { bytesPerSecond: null, blocksPerSecond: null };

/** `/work/train.py:12 fit`. Files under /work are the user's. */
export function siteAt(place: string, bytesPerIteration = 56): AllocationSite {
  const [, file, line, name = "<module>"] = /^(.*):(\d+)(?: (.*))?$/.exec(place) ?? [];
  const frame = { file, line: Number(line), function: name, isUser: /^(\/|C:\\)work/.test(file) };
  const growth = {
    bytes: 1000 * bytesPerIteration,
    blocks: 1000,
    bytesPerIteration,
    blocksPerIteration: 1,
    ...NO_CLOCK,
  };
  return { ...frame, ...growth, stack: [frame] };
}

export function leakAt(place: string, bytesPerIteration = 56, rest: Partial<Finding> = {}): Finding {
  const site = siteAt(place, bytesPerIteration);
  const { file, line, function: name, isUser, stack, ...growth } = site;
  return {
    ...growth,
    id: place,
    trend: "leak",
    reason: "steady",
    phase: "loop",
    expected: false,
    calls: isUser ? stack : [],
    memory: "python",
    traced: true,
    pid: 1,
    pids: [1],
    userSite: isUser ? stack[0] : null,
    relatedSites: [],
    sites: [site],
    heldBy: null,
    holder: null,
    types: [],
    explanation: "It grows.",
    hint: null,
    ...rest,
  };
}

export function reportWith(findings: Finding[], rest: Partial<Report> = {}, run: Partial<RunFacts> = {}): Report {
  const leak = findings.find((finding) => finding.trend === "leak") ?? null;
  return {
    verdict: leak ? "leak" : "no-leak",
    summary: leak ? "Memory leaks." : "No leak.",
    engine: "tracer",
    engineReason: null,
    complete: true,
    loop: { file: "/work/train.py", line: 3, iterations: 1000 },
    phases: [
      {
        id: "loop",
        kind: "loop",
        name: "loop at train.py:3",
        site: { file: "/work/train.py", line: 3 },
        function: "<module>",
        iterations: 1000,
        bytes: leak?.bytes ?? 0,
        bytesPerIteration: leak?.bytesPerIteration ?? 0,
      },
    ],
    findings,
    leak,
    outOfMemory: null,
    processes: [],
    peakBytes: 50 * 2 ** 20,
    bottleneck: null,
    devices: [],
    compilations: [],
    census: null,
    largestHolders: null,
    notes: [],
    ...rest,
    run: {
      startedAt: 1e9,
      seconds: 12,
      recordedBy: "0.1.0",
      label: null,
      command: { python: "python", script: "/work/train.py", module: null, args: [], cwd: "/work" },
      exit: { time: 12, code: 0, signal: null, cancelled: false },
      python: { version: "3.12.1", executable: "python", platform: "Linux x86_64" },
      packages: { torch: "1.9.0" },
      settings: {},
      userFiles: [{ path: "/work/train.py", isUser: true, checksum: null }],
      ...run,
    },
  };
}
