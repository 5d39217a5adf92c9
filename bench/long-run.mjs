// Time and peak memory to open and analyse a synthetic day-long run, and one three times its size.
//
//   node bench/long-run.mjs [--scales 1,3] [--keep FOLDER]
//
// At scale 1 the main process has 100,000 stacks and each of 63 workers 10,000 of them. Every process is sampled at
// the helper's own pace. A scale multiplies the stacks and the processes.
import { execFileSync } from "node:child_process";
import { closeSync, mkdirSync, mkdtempSync, openSync, rmSync, statSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";

const DAY = 86_400;
const START = 1_700_000_000;
const MIB = 1024 ** 2;
const WORKER_STACKS = 10_000;
const CHURNING_STACKS_PER_SAMPLE = 12;
const ITERATIONS_PER_SECOND = 10;
const LEAKED_BYTES = 56;
const USER_FILES = 10;
const LEAKING_STACK = 2;

/** Runs in a process of its own, so that its peak is that of one run. */
const MEASURE = `
import { analyse } from "./src/core/analyse";
import { readRunFile } from "./src/runner/store/run-file";
const began = performance.now();
readRunFile(process.argv[2]).then((run) => {
  const opened = performance.now();
  const { report } = analyse(run);
  const [leak, ...others] = report.findings.filter(({ trend }) => trend === "leak");
  console.log(JSON.stringify({
    open: opened - began,
    analyse: performance.now() - opened,
    peak: process.resourceUsage().maxRSS * 1024,
    stacks: run.stacks.size - 1,
    processes: report.processes.length,
    rate: others.length === 0 && leak?.bytesPerIteration,
  }));
});`;

/** A number from 0 up to `limit` that depends on the seed alone. */
function pick(seed, limit) {
  const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);
  return (Math.imul(mixed ^ (mixed >>> 12), 0x297a2d39) >>> 4) % limit;
}

/** A tree about 30 frames deep, with a frame for every five stacks. A smaller count gives a part of the same tree. */
function stacksRecord(p, count) {
  const [files, frames, stacks] = [[], [], []];
  for (let id = 1; id <= count / 200; id++) {
    const isUser = id <= USER_FILES;
    files.push([id, isUser ? `/app/part_${id}.py` : `/venv/site-packages/library/module_${id}.py`, isUser, null]);
  }
  for (let id = 1; id <= count / 5; id++) {
    const file = id <= 200 ? 1 + (id % USER_FILES) : USER_FILES + 1 + pick(id, Math.ceil(id / 40) - 5 || 1);
    frames.push([id, Math.min(file, files.length), id, `function_${id >> 3}`]);
  }
  for (let id = 1; id <= count; id++) {
    const parent = id <= 200 ? Math.min(id - 1, 1) : Math.floor(id * 0.75) + pick(id, Math.floor(id / 5));
    stacks.push(id, parent, id <= 200 ? id : Math.max(201, Math.ceil(id / 5)));
  }
  return { type: "stacks", p, files, frames, stacks };
}

/** As `interval_at` in the helper's pacing.py. */
const sampleInterval = (age) => Math.max(0.015, Math.min(age / 50, Math.max(1, age / 100), 120));

class SyntheticProcess {
  constructor(index, stackCount) {
    this.pid = 1000 + index;
    this.parentPid = index === 0 ? 1 : 1000;
    this.p = `${this.pid}-a1b2c3`;
    this.stackCount = stackCount;
    this.iterations = 0;
    this.held = [];
  }

  start() {
    const { p, pid, parentPid } = this;
    const python = { version: "3.13.0", executable: "/venv/bin/python", platform: "linux" };
    const facts = { host: "node", pid, parentPid, name: "train.py", python, engine: "tracer", tracesNative: true };
    const changes = [];
    for (let stack = 1; stack <= this.stackCount; stack += 2) changes.push(stack, 0, 64 + pick(stack, 2000), 1);
    return [
      { type: "process", p, t: START, ...facts },
      stacksRecord(p, this.stackCount),
      { type: "sample", p, t: START, iterations: [], changes },
      { type: "loop", p, id: 1, file: "/app/part_2.py", line: 1, endLine: 9, function: "main", kind: "loop" },
    ];
  }

  /** One stack leaks. Others, different each time, hold a block until the next sample. */
  sample(age, index) {
    const done = Math.floor(age * ITERATIONS_PER_SECOND) - this.iterations;
    this.iterations += done;
    const changes = done > 0 ? [LEAKING_STACK, 0, done * LEAKED_BYTES, done] : [];
    for (const stack of this.held) changes.push(stack, stack & 1, -96, -1);
    this.held = Array.from({ length: CHURNING_STACKS_PER_SAMPLE / 2 }, (_, at) => {
      return 201 + pick(this.pid * 100_003 + index * 16 + at, this.stackCount - 200);
    });
    for (const stack of this.held) changes.push(stack, stack & 1, 96, 1);
    const total = this.resident();
    const resident = { total, anonymous: total - 20 * MIB, file: 20 * MIB, own: 4 * MIB };
    Object.assign(resident, { allocatorInUse: 30 * MIB, allocatorKept: MIB });
    const [t, paused] = [START + age, age / 100].map((seconds) => Number(seconds.toFixed(5)));
    return { type: "sample", p: this.p, t, paused, at: 1, changes, iterations: [1, this.iterations], resident };
  }

  usage(age) {
    const { pid, parentPid } = this;
    const [t, running, waiting] = [START + age, age * 0.8, age * 0.1].map((seconds) => Number(seconds.toFixed(3)));
    const resident = this.resident();
    const shares = { proportional: resident - 15 * MIB, unique: resident - 20 * MIB };
    return { type: "usage", t, host: "node", pid, parentPid, name: "python", resident, ...shares, running, waiting };
  }

  resident() {
    return 200 * MIB + this.iterations * LEAKED_BYTES;
  }
}

function writeRun(path, scale) {
  const file = openSync(path, "w");
  const write = (records) => writeSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  const processes = Array.from(
    { length: 64 * scale },
    (_, index) => new SyntheticProcess(index, index === 0 ? 100_000 * scale : WORKER_STACKS),
  );
  write([{ type: "header", format: "leakline", version: 1, t: START, recordedBy: "bench" }]);
  for (const each of processes) write(each.start());
  let usageDueAt = 0;
  for (let [age, index] = [0.015, 0]; age < DAY; age += sampleInterval(age), index++) {
    write(processes.map((each) => each.sample(age, index)));
    if (age < usageDueAt) continue;
    write(processes.map((each) => each.usage(age)));
    // As the runner's usage log.
    usageDueAt = age + Math.min(Math.max(0.1, age / 50), 600);
  }
  write([...processes.map(({ p }) => ({ type: "end", p, t: START + DAY })), { type: "exit", t: START + DAY, code: 0 }]);
  closeSync(file);
}

const { values } = parseArgs({ options: { scales: { type: "string", default: "1,3" }, keep: { type: "string" } } });
const folder = values.keep ?? mkdtempSync(join(tmpdir(), "leakline-long-run-"));
try {
  mkdirSync(folder, { recursive: true });
  const measure = join(folder, "measure.cjs");
  const resolveDir = fileURLToPath(new URL("..", import.meta.url));
  buildSync({ stdin: { contents: MEASURE, resolveDir }, bundle: true, platform: "node", outfile: measure });
  console.log("| Stacks | Processes | File | Open | Analyse | Peak memory |\n|---|---|---|---|---|---|");
  for (const scale of values.scales.split(",").map(Number)) {
    const runFile = join(folder, `day-${scale}.leakline`);
    writeRun(runFile, scale);
    const result = JSON.parse(execFileSync(process.execPath, [measure, runFile]));
    if (!(Math.abs(result.rate / (LEAKED_BYTES * 64 * scale) - 1) < 0.02)) {
      throw new Error(`The run has one leak of ${LEAKED_BYTES} B an iteration in each process, but: ${result.rate}`);
    }
    const [size, peak] = [statSync(runFile).size, result.peak].map((bytes) => `${Math.round(bytes / MIB)} MiB`);
    const [open, analyse] = [result.open, result.analyse].map((time) => `${(time / 1000).toFixed(2)} s`);
    console.log(`| ${[result.stacks.toLocaleString("en"), result.processes, size, open, analyse, peak].join(" | ")} |`);
  }
} finally {
  if (!values.keep) rmSync(folder, { recursive: true, force: true });
}
